"""Outcomes of `val` films after handling, cropping and tiling.

Usage: `python -m benchmarks.robustness DATA [MODEL_DIRECTORY]`. The edits here are written apart
from the trainer's augmentation, so that they do not measure what it was shown.
"""

import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import cv2
import numpy as np

from covidnet_gui.datasets.manifest import load_samples
from covidnet_gui.dicom.radiograph import Radiograph
from covidnet_gui.domain.codes.xray import XrayCode
from covidnet_gui.domain.xray_result import FLAGGED_OUTCOMES, XRAY_CLASSES
from covidnet_gui.evaluation.metrics import estimate_proportion
from covidnet_gui.inference.registry import ModelRegistry
from covidnet_gui.services.analysis import WORKER_COUNT
from covidnet_gui.xray.loader import load_radiograph
from covidnet_gui.xray.pipeline import analyze_radiograph
from covidnet_gui.xray.preprocessing import INPUT_SIZE, crop_and_resize
from covidnet_gui.xray.quality_control import CROP_CODES, validate_radiograph

FILM_COUNT = 400
SIZE = 896
rng = np.random.default_rng(0)


def recompress(pixels):
    return cv2.imdecode(cv2.imencode(".jpg", pixels, [cv2.IMWRITE_JPEG_QUALITY, 75])[1], 0)


def apply_gamma(pixels):
    return np.rint((pixels / 255) ** 0.85 * 255).astype(np.uint8)


def annotate(pixels):
    """Draw two arrows and a caption over the lungs."""
    pixels, color = pixels.copy(), int(rng.choice([255, 255, 0]))
    for _ in range(2):
        tip = rng.uniform(0.25, 0.75, 2) * SIZE
        tail = tip + rng.uniform(40, 100, 2) * rng.choice([-1, 1], 2)
        ends = (end.astype(int).tolist() for end in (tail, tip))
        cv2.arrowedLine(pixels, *ends, color, int(rng.integers(3, 9)), tipLength=0.3)
    origin = (rng.uniform(0.1, 0.6, 2) * SIZE).astype(int).tolist()
    caption = str(rng.choice(["Figure 2b", "AP PORTABLE", "Day 7", "COVID-19 pneumonia"]))
    cv2.putText(pixels, caption, origin, 0, rng.uniform(0.8, 1.6), color, 2)
    return pixels


def crop_one_fifth(pixels, models):
    """Crop one edge of the image until one lung has lost a fifth of its area."""
    side_masks = validate_radiograph(Radiograph(pixels), models).lungs.side_masks
    turns = int(rng.integers(4))
    row_count = min(
        np.searchsorted(np.cumsum(np.rot90(mask, turns).sum(axis=1)), 0.2 * mask.sum()) + 1
        for mask in side_masks
    )
    cropped = np.rot90(pixels, turns)[row_count * SIZE // INPUT_SIZE :]
    return np.ascontiguousarray(np.rot90(cropped, -turns))


def create_collage(films):
    first, second, third, fourth = (films[index] for index in rng.integers(len(films), size=4))
    size = int(rng.uniform(0.45, 0.8) * SIZE)
    smaller = np.pad(cv2.resize(second, (size, size)), ((0, SIZE - size), (20, 0)))
    layouts = ([[first, second]], [[first], [second]], [[first, second], [third, fourth]])
    return np.block([*layouts, [[first, smaller]]][rng.integers(4)])


def print_rate(name, flags):
    print(f"| {name} | {estimate_proportion(name, flags)} |", flush=True)


def has_note(result, *codes):
    return any(note.code in codes for note in result.notes)


def main():
    data_path, *model_directory = map(Path, sys.argv[1:])
    models = ModelRegistry(*model_directory)

    def analyze_films(films):
        with ThreadPoolExecutor(WORKER_COUNT) as pool:
            analyses = pool.map(
                lambda film: analyze_radiograph(Radiograph(film), "", models), films
            )
            return [analysis.result for analysis in analyses]

    samples = [s for s in load_samples(data_path) if s.split == "val" and s.label in XRAY_CLASSES]
    paths = [samples[index].path for index in rng.permutation(len(samples))[:FILM_COUNT]]
    films = [crop_and_resize(load_radiograph(path).pixels)[0] for path in paths]
    films = [cv2.resize(film, (SIZE, SIZE), interpolation=cv2.INTER_CUBIC) for film in films]
    results = analyze_films(films)
    print(f"| models {models.version} | rate |\n|---|---|")
    edits = {"JPEG": recompress, "gamma 0.85": apply_gamma, "arrows and a caption": annotate}
    for name, edit in edits.items():
        edited = analyze_films(map(edit, films))
        pairs = [{a.outcome, b.outcome} for a, b in zip(results, edited, strict=True)]
        print_rate(f"{name}: outcome changed", (len(pair) > 1 for pair in pairs))
        crossings = ("normal" in pair and not pair.isdisjoint(FLAGGED_OUTCOMES) for pair in pairs)
        print_rate(f"{name}: between normal and flagged", crossings)

    print_rate("whole films refused", (not result.probabilities for result in results))
    print_rate("whole films noted as cut", (has_note(r, *CROP_CODES) for r in results))
    print_rate("whole films noted as mirrored", (has_note(r, XrayCode.MIRRORED) for r in results))
    scored = [film for film, result in zip(films, results, strict=True) if result.probabilities]
    cropped = analyze_films(crop_one_fifth(film, models) for film in scored)
    is_caught = (has_note(result, *CROP_CODES) or not result.probabilities for result in cropped)
    print_rate("films that lack a fifth of a lung: noted as cut, or refused", is_caught)
    mirrored = analyze_films(np.ascontiguousarray(film[:, ::-1]) for film in scored)
    print_rate("mirrored films noted", (has_note(r, XrayCode.MIRRORED) for r in mirrored))
    collages = analyze_films(create_collage(films) for _ in films)
    print_rate("collages refused", (not result.probabilities for result in collages))


if __name__ == "__main__":
    main()
