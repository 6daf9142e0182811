"""Finds and renders the parts of a PDF's pages that may show a film."""

from contextlib import closing
from dataclasses import dataclass

import pypdfium2 as pdfium
from PIL import Image, ImageDraw

from covidnet_gui.common import limits

_PREVIEW_SIZE = 512
_MIN_PAGE_FRACTION = 0.01
_MAX_ASPECT_RATIO = 3
_MAX_SEAM_POINTS = 1.0
# A logo, a barcode or scanned text has nearly all its pixels in a few gray levels.
_GRAPHIC_LEVEL_COUNT = 8
_GRAPHIC_PIXEL_FRACTION = 0.95


@dataclass(frozen=True, eq=False)
class ImageRegion:
    """A rectangle of a page, in points, and the resolution of the image in it."""

    page_index: int
    left: float
    bottom: float
    right: float
    top: float
    x_scale: float  # pixels per point
    y_scale: float

    @property
    def width(self) -> float:
        return self.right - self.left

    @property
    def height(self) -> float:
        return self.top - self.bottom

    def contains(self, other: ImageRegion) -> bool:
        return (
            other is not self
            and other.page_index == self.page_index
            and self.left <= other.left < other.right <= self.right
            and self.bottom <= other.bottom < other.top <= self.top
        )


def find_film_regions(document: pdfium.PdfDocument) -> list[ImageRegion]:
    """Return the pictures of a film's size and shape. Of several, graphics are dropped."""
    regions = [
        region for index in range(len(document)) for region in _find_regions(document, index)
    ]
    if len(regions) == 1:
        return regions
    return [region for region in regions if not _is_graphic(document, region, regions)] or regions


def _find_regions(document: pdfium.PdfDocument, page_index: int) -> list[ImageRegion]:
    with closing(document[page_index]) as page:
        page_left, page_bottom, page_right, page_top = page.get_bbox()
        regions = []
        for image in page.get_objects([pdfium.raw.FPDF_PAGEOBJ_IMAGE]):
            matrix, form = image.get_matrix(), image.container
            while form:
                matrix, form = matrix.multiply(form.get_matrix()), form.container
            left, bottom, right, top = matrix.on_rect(0, 0, 1, 1)
            width, height = image.get_px_size()
            limits.validate_pixel_count(width * height)
            if abs(matrix.b) > abs(matrix.a):  # a quarter turn
                width, height = height, width
            bounds = (
                *(max(left, page_left), max(bottom, page_bottom)),
                *(min(right, page_right), min(top, page_top)),
            )
            if bounds[0] < bounds[2] and bounds[1] < bounds[3]:
                scales = width / (right - left), height / (top - bottom)
                regions.append(ImageRegion(page_index, *bounds, *scales))
    min_area = _MIN_PAGE_FRACTION * (page_right - page_left) * (page_top - page_bottom)
    return [
        region
        # The first pass joins tiles into strips, and the second joins the strips.
        for region in _merge_regions(_merge_regions(regions))
        if min(region.width * region.x_scale, region.height * region.y_scale)
        > limits.MIN_FILM_SIZE - 1
        and region.width * region.height >= min_area
        and 1 / _MAX_ASPECT_RATIO <= region.width / region.height <= _MAX_ASPECT_RATIO
    ]


def _merge_regions(regions: list[ImageRegion]) -> list[ImageRegion]:
    """Printer drivers write one picture as consecutive strips or tiles, and scanners as layers."""
    merged: list[ImageRegion] = []
    for region in regions:
        if merged and _is_continuation(previous := merged[-1], region):
            merged[-1] = ImageRegion(
                region.page_index,
                *(min(previous.left, region.left), min(previous.bottom, region.bottom)),
                *(max(previous.right, region.right), max(previous.top, region.top)),
                *(max(previous.x_scale, region.x_scale), max(previous.y_scale, region.y_scale)),
            )
        else:
            merged.append(region)
    return merged


def _is_continuation(first: ImageRegion, second: ImageRegion) -> bool:
    """True if the regions span the same columns or the same rows, and touch."""
    column_offset = max(abs(first.left - second.left), abs(first.right - second.right))
    row_offset = max(abs(first.bottom - second.bottom), abs(first.top - second.top))
    gap = max(
        max(first.left, second.left) - min(first.right, second.right),
        max(first.bottom, second.bottom) - min(first.top, second.top),
    )
    return max(min(column_offset, row_offset), gap) < _MAX_SEAM_POINTS


def _is_graphic(
    document: pdfium.PdfDocument, region: ImageRegion, regions: list[ImageRegion]
) -> bool:
    """Pictures that lie on the region are blanked, so that a letterhead is judged by itself."""
    image = render_region(document, region, _PREVIEW_SIZE, is_rotated=False)
    scale = image.width / region.width
    for other in filter(region.contains, regions):
        box = (
            other.left - region.left,
            region.top - other.top,
            other.right - region.left,
            region.top - other.bottom,
        )
        ImageDraw.Draw(image).rectangle([value * scale for value in box], fill=255)
    counts = sorted(image.histogram(), reverse=True)
    return sum(counts[:_GRAPHIC_LEVEL_COUNT]) > _GRAPHIC_PIXEL_FRACTION * sum(counts)


def render_region(
    document: pdfium.PdfDocument, region: ImageRegion, max_size: int, *, is_rotated: bool = True
) -> Image.Image:
    """Render in gray at the image's own resolution, with square pixels.

    This changes the page in `document`. `is_rotated` is whether the page's rotation is applied.
    """
    scale = min(max(region.x_scale, region.y_scale), max_size / max(region.width, region.height))
    width, height = round(region.width * scale), round(region.height * scale)
    with closing(document[region.page_index]) as page:
        page.set_cropbox(region.left, region.bottom, region.right, region.top)
        if not is_rotated:
            page.set_rotation(0)
        elif page.get_rotation() % 180:
            width, height = height, width
        with closing(
            pdfium.PdfBitmap.new_native(width, height, pdfium.raw.FPDFBitmap_BGRx)
        ) as bitmap:
            bitmap.fill_rect((255, 255, 255, 255), 0, 0, width, height)
            flags = pdfium.raw.FPDF_ANNOT | pdfium.raw.FPDF_RENDER_NO_SMOOTHIMAGE
            pdfium.raw.FPDF_RenderPageBitmap(bitmap, page, 0, 0, width, height, 0, flags)
            image: Image.Image = bitmap.to_pil().convert("L")
    return image
