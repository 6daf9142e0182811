"""The images of a report."""

from PySide6.QtCore import QPointF, QRectF, QSizeF, QUrl
from PySide6.QtGui import QColor, QImage, QPainter, QTextDocument

from covidnet_gui.domain.cough_result import CoughAnalysis
from covidnet_gui.domain.xray_result import XrayAnalysis
from covidnet_gui.rendering.annotated_film import render_marked_film
from covidnet_gui.rendering.primitives import paint_disc
from covidnet_gui.rendering.theme import LIGHT

# Image pixels per document pixel, about 210 dpi. Qt holds the GIL while it encodes a page's
# images, and at 3 that stalls the window for over 50 ms.
IMAGE_SCALE = 2
MARK_SCALE = 0.75  # the size of a film's labels and lines, relative to the screen's
FILM_SIZE = QSizeF(390, 350)
COMPACT_FILM_SIZE = QSizeF(390, 300)  # two films and the signature fit on one page
COUGH_PLOT_SIZE = QSizeF(390, 170)
ICON_SIZE = QSizeF(44, 44)


class ReportImages:
    """Each method adds an image to `document`, and returns its HTML element; "" with no image."""

    def __init__(self, document: QTextDocument, film_size: QSizeF) -> None:
        self._document, self._film_size = document, film_size
        self._image_count = 0

    def add_icon(self, color: str, symbol: str) -> str:
        image = _create_blank_image(ICON_SIZE)
        with QPainter(image) as painter:
            paint_disc(painter, QRectF(image.rect()), symbol, color, "white")
        return self._add_image(image)

    def add_film(self, analysis: XrayAnalysis) -> str:
        if analysis.pixels is None:
            return ""
        return self._add_image(
            render_marked_film(analysis, self._film_size / MARK_SCALE, IMAGE_SCALE * MARK_SCALE)
        )

    def add_cough_plot(self, analysis: CoughAnalysis) -> str:
        from covidnet_gui.rendering.cough_plot import CoughPlot

        if not (plot := CoughPlot.from_analysis(analysis)):
            return ""
        image = _create_blank_image(COUGH_PLOT_SIZE)
        with QPainter(image) as painter:
            painter.scale(IMAGE_SCALE, IMAGE_SCALE)
            plot.paint(painter, QRectF(QPointF(), COUGH_PLOT_SIZE), LIGHT, show_heatmap=False)
        return self._add_image(image)

    def _add_image(self, image: QImage) -> str:
        self._image_count += 1
        name = f"image-{self._image_count}"
        self._document.addResource(QTextDocument.ResourceType.ImageResource, QUrl(name), image)
        width, height = (max(side // IMAGE_SCALE, 1) for side in (image.width(), image.height()))
        return f'<img src="{name}" width="{width}" height="{height}">'


def _create_blank_image(size: QSizeF) -> QImage:
    image = QImage((size * IMAGE_SCALE).toSize(), QImage.Format.Format_RGB32)
    image.fill(QColor("white"))
    return image
