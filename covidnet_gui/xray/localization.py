"""From Grad-CAM maps to boxes at the lungs."""

from dataclasses import dataclass

import cv2
import numpy as np

from covidnet_gui.domain.arrays import Array, GrayscaleImage
from covidnet_gui.domain.geometry import BoundingBox
from covidnet_gui.domain.xray_result import Region
from covidnet_gui.xray.preprocessing import INPUT_SIZE, compute_bounding_box, crop_affine
from covidnet_gui.xray.segmentation import Lungs

MAX_REGION_COUNT = 6
_SMOOTHING = 0.06  # of the side of a square with the lungs' area
_LUNG_MARGIN = 11  # pixels; an effusion or a dense lesion lies partly outside the lung mask
_EDGE_LEVEL = 0.42  # of the strongest peak
_MIN_PEAK_LEVEL = 0.5
_MIN_REGION_AREA = 0.012  # of the lungs


@dataclass(frozen=True, eq=False)
class Localization:
    regions: tuple[Region, ...] = ()
    lung_fraction: float = 0.0  # of the lungs' area, covered by the regions
    heatmap: GrayscaleImage | None = None  # over the whole upright image; 255 at the peak


def locate_regions(
    cams: dict[str | None, Array], cam_frame: BoundingBox, lungs: Lungs, frame: BoundingBox
) -> Localization:
    """Find the regions of each finding's map, and of the map of any lesion, whose key is None.

    Each map covers `cam_frame` of the resized film, which covers `frame` of the whole image.
    """
    search_mask = cv2.dilate(lungs.mask.view(np.uint8), np.ones((_LUNG_MARGIN, _LUNG_MARGIN)))
    heatmaps = {name: _smooth_cam(cam, cam_frame, lungs, search_mask) for name, cam in cams.items()}
    candidates = [
        (heatmap[mask].max(), rank, name, mask)
        for name, heatmap in heatmaps.items()
        for rank, mask in enumerate(_find_components(heatmap, lungs))
    ]
    # Each finding keeps its strongest region. Any other is dropped if its peak is already marked.
    candidates.sort(key=lambda c: (c[2] is None, c[1] > 0, -c[0]))
    marked = np.zeros_like(lungs.mask)
    strengths_and_regions: list[tuple[float, Region]] = []
    for strength, rank, name, mask in candidates:
        row, column = divmod(int((heatmaps[name] * mask).argmax()), INPUT_SIZE)
        is_required = name is not None and rank == 0
        is_repeat = marked[row, column] or (marked & mask).sum() > mask.sum() / 2
        if is_required or not (is_repeat or len(strengths_and_regions) >= MAX_REGION_COUNT):
            marked |= mask
            x, y = (column + 0.5) / INPUT_SIZE, (row + 0.5) / INPUT_SIZE
            peak_x, peak_y = frame.map_point(x, y)
            box = round_box(frame.map_box(compute_bounding_box(mask)))
            region = Region(box, (round(peak_x, 4), round(peak_y, 4)), lungs.get_zone(x, y), name)
            strengths_and_regions.append((strength, region))
    if not strengths_and_regions:
        return Localization()
    strengths_and_regions.sort(key=lambda pair: -pair[0])
    heatmap = np.max(list(heatmaps.values()), axis=0)
    heatmap = crop_affine(heatmap * (255 / heatmap.max()), frame.invert(), INPUT_SIZE)
    return Localization(
        tuple(region for _, region in strengths_and_regions),
        float(marked[lungs.mask].mean()),
        heatmap.astype(np.uint8),
    )


def round_box(box: BoundingBox) -> BoundingBox:
    """Round down, so that a box never ends past the image's edge."""
    return BoundingBox(*(int(value * 10_000) / 10_000 for value in box))


def _smooth_cam(cam: Array, cam_frame: BoundingBox, lungs: Lungs, search_mask: Array) -> Array:
    activation = crop_affine(
        cv2.resize(np.maximum(cam, 0), (64, 64)), cam_frame.invert(), INPUT_SIZE
    )
    # Masked before smoothing, so that activation outside the lungs cannot move a peak.
    sigma = _SMOOTHING * lungs.mask.sum() ** 0.5
    return np.asarray(cv2.GaussianBlur(activation**2 * search_mask, (0, 0), sigma) * search_mask)


def _find_components(heatmap: Array, lungs: Lungs) -> list[Array]:
    """Return the masks of the peaks, strongest first; none if `heatmap` has no activation."""
    peak = heatmap.max()
    if peak <= 0:
        return []
    is_active = heatmap >= _EDGE_LEVEL * peak
    is_active[:, lungs.midline] &= heatmap[:, lungs.midline] == peak  # no box spans both lungs
    count, labels = cv2.connectedComponents(is_active.view(np.uint8))
    first, *others = sorted((labels == n for n in range(1, count)), key=lambda m: -heatmap[m].max())
    min_area = _MIN_REGION_AREA * lungs.mask.sum()
    return [
        first,
        *(m for m in others if heatmap[m].max() >= _MIN_PEAK_LEVEL * peak and m.sum() >= min_area),
    ]
