import numpy as np
import pytest
from PySide6.QtCore import QPoint, QRectF, Qt
from support.audio_files import synthesize_bursts

from covidnet_gui.domain.cough_result import CoughAnalysis, CoughOutcome, CoughResult
from covidnet_gui.rendering.cough_plot import CoughPlot
from covidnet_gui.ui.widgets.cough_view import CoughView


@pytest.fixture
def view(qtbot):
    heatmap = np.zeros((40, 200), np.uint8)
    heatmap[:10, 100:150] = 255  # the lowest quarter of the bands, from 2 to 3 s
    result = CoughResult("", CoughOutcome.INCONCLUSIVE, probability=0.5)
    view = CoughView()
    qtbot.addWidget(view)
    view.resize(600, 400)
    view.set_plot(CoughPlot.from_analysis(CoughAnalysis(result, synthesize_bursts([0.5]), heatmap)))
    return view


def get_spectrogram_point(view, seconds, height_fraction):
    _, area = view.plot.compute_axes(QRectF(view.rect()))
    y = area.bottom() - area.height() * height_fraction
    return QPoint(round(view.plot.compute_x(seconds, area)), round(y))


def test_the_heatmap_is_drawn_at_its_time_and_pitch(view):
    view.set_heatmap_visible(True)
    image = view.grab().toImage()
    inside, above, before = (
        image.pixelColor(get_spectrogram_point(view, *point)).green()
        for point in ((2.5, 0.1), (2.5, 0.6), (1.5, 0.1))
    )
    assert inside > 150 and max(above, before) < 50


def test_a_click_requests_its_time(view, qtbot):
    with qtbot.waitSignal(view.seek_requested) as blocker:
        qtbot.mouseClick(view, Qt.MouseButton.LeftButton, pos=get_spectrogram_point(view, 3, 0.5))
    assert blocker.args == [pytest.approx(3, abs=0.02)]
