"""A film as an image, with its marks drawn in. Safe to call from a worker thread."""

import numpy as np
from PySide6.QtCore import QPointF, QRectF, QSize, QSizeF, Qt
from PySide6.QtGui import QColor, QImage, QPainter, QTextDocument

from covidnet_gui.domain.arrays import Array, GrayscaleImage
from covidnet_gui.domain.geometry import BoundingBox
from covidnet_gui.domain.visit import Visit
from covidnet_gui.domain.xray_result import XrayAnalysis
from covidnet_gui.messages.labels import describe_review
from covidnet_gui.messages.translation import _
from covidnet_gui.messages.verdict import DISCLAIMER, compose_verdict
from covidnet_gui.rendering import xray_overlay as overlay
from covidnet_gui.rendering.primitives import convert_to_qimage
from covidnet_gui.rendering.rich_text import create_document, create_paragraph, paint_document

MIN_IMAGE_SIZE = 1024  # a smaller film is enlarged, so that the text is legible
LAYOUT_SIZE = 640  # the film's long side, in the units of line widths and font sizes
MIN_LAYOUT_WIDTH = 400
TEXT_MARGIN = 10


def render_marked_film(analysis: XrayAnalysis, layout_size: QSizeF, scale: float) -> QImage:
    """Return the film and its gutters, fitted into `layout_size`, at `scale` pixels per unit.

    There is no heatmap: in grayscale it would look like an opacity.
    """
    pixels = _get_pixels(analysis)
    gutters = QSizeF(2 * overlay.GUTTER_WIDTH, 0)
    film_size = _fit_size(pixels, layout_size - gutters)
    image = _create_canvas(film_size + gutters, scale)
    with QPainter(image) as painter:
        _paint_film(painter, analysis, QRectF(QPointF(overlay.GUTTER_WIDTH, 0), film_size), scale)
    return image


def render_annotated_film(visit: Visit) -> Array:
    """Return (height, width, 3) uint8 RGB: the primary film with its marks, above the verdict.

    No name or id is drawn.
    """
    if not (film := visit.primary_film):
        raise ValueError("`visit` has no film.")
    film_rect, scale = _compute_layout(_get_pixels(film.analysis))
    width = film_rect.right() + film_rect.left()
    document = _create_caption(visit, width)
    image = _create_canvas(QSizeF(width, film_rect.height() + document.size().height()), scale)
    with QPainter(image) as painter:
        _paint_film(painter, film.analysis, film_rect, scale)
        painter.translate(0, film_rect.height())
        paint_document(painter, document, QRectF(QPointF(), document.size()), "white")
    image = image.convertToFormat(QImage.Format.Format_RGBX8888)
    rgbx = np.frombuffer(image.constBits(), np.uint8).reshape(image.height(), image.width(), 4)
    return rgbx[..., :3].copy()


def locate_film(annotated_image: Array, analysis: XrayAnalysis) -> BoundingBox:
    """Return where the film lies in the output of `render_annotated_film`."""
    film_rect, scale = _compute_layout(_get_pixels(analysis))
    height, width = (side / scale for side in annotated_image.shape[:2])
    return BoundingBox(
        film_rect.left() / width, 0, film_rect.width() / width, film_rect.height() / height
    )


def _get_pixels(analysis: XrayAnalysis) -> GrayscaleImage:
    if analysis.pixels is None:
        raise ValueError("`analysis.pixels` is None: the film has no image, or it is not loaded.")
    return analysis.pixels


def _fit_size(pixels: GrayscaleImage, bounds: QSizeF) -> QSizeF:
    size = QSizeF(pixels.shape[1], pixels.shape[0])
    return size.scaled(bounds, Qt.AspectRatioMode.KeepAspectRatio)


def _compute_layout(pixels: GrayscaleImage) -> tuple[QRectF, float]:
    """Return the film's rectangle in layout units, and the pixels per unit."""
    size = _fit_size(pixels, QSizeF(LAYOUT_SIZE, LAYOUT_SIZE))
    left = max(overlay.GUTTER_WIDTH, (MIN_LAYOUT_WIDTH - size.width()) / 2)
    return QRectF(QPointF(left, 0), size), max(*pixels.shape, MIN_IMAGE_SIZE) / LAYOUT_SIZE


def _create_canvas(layout_size: QSizeF, scale: float) -> QImage:
    image = QImage(
        (layout_size * scale).toSize().expandedTo(QSize(1, 1)), QImage.Format.Format_RGB32
    )
    image.fill(QColor("black"))
    return image


def _paint_film(painter: QPainter, analysis: XrayAnalysis, film_rect: QRectF, scale: float) -> None:
    """Leave `painter` scaled to layout units."""
    resized_image = convert_to_qimage(_get_pixels(analysis)).scaled(
        (film_rect.size() * scale).toSize(), mode=Qt.TransformationMode.SmoothTransformation
    )
    painter.drawImage((film_rect.topLeft() * scale).toPoint(), resized_image)
    painter.scale(scale, scale)
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    overlay.paint_lungs(painter, film_rect, analysis.result)
    overlay.paint_regions(painter, film_rect, dict(enumerate(analysis.result.regions, 1)))
    overlay.paint_side_labels(painter, film_rect, analysis.result)


def _create_caption(visit: Visit, width: float) -> QTextDocument:
    verdict = compose_verdict(visit)
    document = create_document()
    document.setDocumentMargin(TEXT_MARGIN)
    document.setHtml(
        create_paragraph(verdict.headline, "headline")
        + create_paragraph(verdict.model_result, "strong")
        + create_paragraph(verdict.film_warning, "heading")
        + create_paragraph(verdict.xray)
        + create_paragraph(verdict.advice)
        + create_paragraph(describe_review(visit.review), "strong")
        + create_paragraph(_(DISCLAIMER))
    )
    document.setTextWidth(width)
    return document
