"""Arrows, ellipses, rectangles and captions, as viewers and journals burn them into a film."""

from pathlib import Path

import matplotlib
import numpy as np
from numpy.random import Generator
from PIL import Image, ImageDraw, ImageFont

from covidnet_gui.domain.arrays import Array, GrayscaleImage
from covidnet_gui.xray.preprocessing import INPUT_SIZE, scale_to_unit

# Annotations are drawn on the full-size film, so they are thin and blurred after resizing.
_SUPERSAMPLING = 3
_CANVAS_SIZE = _SUPERSAMPLING * INPUT_SIZE
_FONT_PATHS = [
    Path(matplotlib.get_data_path(), "fonts", "ttf", f"{name}.ttf")
    for name in ("DejaVuSans", "DejaVuSans-Bold", "DejaVuSansMono", "DejaVuSerif", "STIXGeneral")
]
_GRAY_LEVELS = (255, 255, 255, 0, 0, 226, 76)  # the last two are yellow and red


def add_annotations(image: GrayscaleImage, rng: Generator) -> GrayscaleImage:
    values = image.astype(np.float32)
    for _ in range(rng.integers(1, 3)):
        canvas = Image.new("L", (_CANVAS_SIZE, _CANVAS_SIZE))
        for _ in range(rng.integers(1, 4)):
            _draw_annotation(ImageDraw.Draw(canvas), rng)
        alpha = scale_to_unit(np.asarray(canvas.reduce(_SUPERSAMPLING)))
        level = rng.choice(_GRAY_LEVELS) if rng.random() < 0.8 else rng.integers(256)
        values += alpha * (level - values)
    return np.rint(values).astype(np.uint8)


def generate_text(rng: Generator, max_length: int) -> str:
    characters = list("ABCDEFGHILMNOPRSTUVabcdefghilmnoprstuvy0123456789-.*    ")
    return "".join(rng.choice(characters, rng.integers(1, max_length)))


def _draw_annotation(draw: ImageDraw.ImageDraw, rng: Generator) -> None:
    x, y = rng.uniform(0.05, 0.95, 2) * _CANVAS_SIZE
    line_width = round(np.exp(rng.uniform(0.5, 2.4)))
    radius_x, radius_y = rng.uniform(15, 90, 2)
    bounds = (x - radius_x, y - radius_y, x + radius_x, y + radius_y)
    match rng.integers(9):
        case 0 | 1 | 2 | 3:
            _draw_arrow(draw, np.array([x, y]), line_width, rng)
        case 4:
            draw.ellipse(bounds, outline=255, width=min(line_width, 6))
        case 5:
            draw.rectangle(bounds, outline=255, width=min(line_width, 6))
        case _:
            font_path = _FONT_PATHS[rng.integers(len(_FONT_PATHS))]
            font = ImageFont.truetype(font_path, np.exp(rng.uniform(2.5, 4.1)))
            draw.text((x, y), generate_text(rng, int(rng.choice([3, 20]))), 255, font, anchor="mm")


def _draw_arrow(draw: ImageDraw.ImageDraw, tip: Array, line_width: int, rng: Generator) -> None:
    angle = rng.uniform(0, 2 * np.pi)
    axis = np.array([np.cos(angle), np.sin(angle)])
    normal = np.array([-np.sin(angle), np.cos(angle)])
    head_length = rng.uniform(10, 28) + line_width
    head_base = tip + head_length * axis
    half_width = head_length * rng.uniform(0.3, 0.9) * normal
    outline = [tuple(point) for point in (head_base + half_width, tip, head_base - half_width)]
    if is_filled := rng.random() < 0.6:
        draw.polygon(outline, 255)
    else:
        draw.line(outline, 255, line_width, joint="curve")
    if rng.random() < 0.85:
        tail = head_base + rng.uniform(10, 110) * axis
        draw.line([tuple(head_base - 2 * axis if is_filled else tip), tuple(tail)], 255, line_width)
