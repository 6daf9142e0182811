from dataclasses import replace
from datetime import datetime

import numpy as np
import pytest
from msgspec import structs
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QAction, QColor, QImage
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QLineEdit, QWidget
from support.results import create_xray_result

from covidnet_gui.dicom.radiograph import DisplayImage
from covidnet_gui.domain.dicom_metadata import DicomMetadata
from covidnet_gui.domain.geometry import BoundingBox
from covidnet_gui.domain.visit import Attachment, Visit
from covidnet_gui.domain.xray_result import LungExtent, Region, XrayAnalysis
from covidnet_gui.rendering import xray_overlay
from covidnet_gui.rendering.windowed_image import WindowedImage
from covidnet_gui.ui.widgets.comparison_view import ComparisonView
from covidnet_gui.ui.widgets.factories import create_column
from covidnet_gui.ui.widgets.xray_view import XrayView

LEFT, RIGHT = Qt.MouseButton.LeftButton, Qt.MouseButton.RightButton
GRAY_LEVEL = 100
REGIONS = (
    Region(BoundingBox(0.15, 0.2, 0.2, 0.2), (0.25, 0.3), "right upper", "tuberculosis"),
    Region(BoundingBox(0.6, 0.6, 0.2, 0.2), (0.7, 0.7), "left lower", "effusion"),
)


def create_analysis(**fields):
    result = structs.replace(create_xray_result("abnormal"), regions=REGIONS, **fields)
    return XrayAnalysis(result, np.full((800, 1000), GRAY_LEVEL, np.uint8))


def show_widget(qtbot, widget):
    qtbot.addWidget(widget)
    widget.resize(644, 560)
    with qtbot.waitActive(widget):
        widget.show()
        widget.activateWindow()
    return widget


def turn_wheel(view, position, notch_count):
    window = view.window()
    delta = QPoint(0, 120 if notch_count > 0 else -120)
    for _ in range(abs(notch_count)):
        QTest.wheelEvent(window.windowHandle(), QPointF(view.mapTo(window, position)), delta)


def drag_mouse(view, button, start, end):
    QTest.mousePress(view, button, pos=start)
    QTest.mouseMove(view, (start + end) / 2)
    QTest.mouseMove(view, end)
    QTest.mouseRelease(view, button, pos=end)


def map_to_view(view, point):
    return xray_overlay.map_point(view.get_film_rect(), point).toPoint()


def grab_pixels(view):
    image = view.grab().toImage().convertToFormat(QImage.Format.Format_RGBX8888)
    rgbx = np.frombuffer(image.constBits(), np.uint8).reshape(image.height(), image.width(), 4)
    return rgbx[..., :3].copy()


def has_color(view, color):
    return (grab_pixels(view) == QColor(color).getRgb()[:3]).all(axis=2).any()


@pytest.fixture
def view(qtbot):
    view = show_widget(qtbot, XrayView())
    view.set_analysis(create_analysis())
    return view


@pytest.mark.parametrize("point", [(0.25, 0.3), (0.97, 0.95), (0.02, 0.5)])
def test_zoom_stays_under_the_pointer(view, point):
    position = map_to_view(view, point)
    expected = view.map_to_film(QPointF(position))
    for notch_count in (10, 20, -8):  # the second passes the zoom limit
        turn_wheel(view, position, notch_count)
        assert view.zoom > 3
        assert view.map_to_film(QPointF(position)) == pytest.approx(expected, abs=1e-6)
    turn_wheel(view, position, -20)
    assert (view.zoom, view.center) == (1, (0.5, 0.5))


@pytest.mark.parametrize("uses_wheel", [True, False])
def test_wheel_or_click_takes_the_focus_from_a_text_field(qtbot, uses_wheel):
    window, name_field, view = QWidget(), QLineEdit(), XrayView()
    window.setLayout(create_column(name_field, (view, 1)))
    action = QAction(window, shortcut="M", checkable=True)
    window.addAction(action)
    show_widget(qtbot, window)
    name_field.setFocus()
    if uses_wheel:
        turn_wheel(view, QPoint(200, 200), 1)
    else:
        QTest.mouseClick(window.windowHandle(), LEFT, pos=QPoint(200, 300))
    QTest.keyClick(window.windowHandle(), Qt.Key.Key_M)
    assert (name_field.text(), action.isChecked()) == ("", True)


def test_drag_and_arrow_keys_pan_and_double_click_fits(view):
    view.zoom_by(4)
    origin = view.get_film_rect().topLeft()
    drag_mouse(view, LEFT, QPoint(300, 300), QPoint(350, 280))
    QTest.keyClick(view, Qt.Key.Key_Down)
    assert (view.get_film_rect().topLeft() - origin).toPoint() == QPoint(50, -60)
    QTest.mouseDClick(view, LEFT)
    assert view.zoom == 1


def test_window_reveals_levels_that_the_preview_merges_or_clips(view):
    requests = []
    view.full_depth_requested.connect(requests.append)
    view.set_marks_visible(False)

    def get_levels():
        pixels = grab_pixels(view)
        return [int(pixels[280, x, 0]) for x in (100, 300, 550)]

    assert get_levels() == [GRAY_LEVEL] * 3
    drag_mouse(view, RIGHT, QPoint(400, 300), QPoint(150, 245))
    drag_mouse(view, RIGHT, QPoint(400, 300), QPoint(400, 320))
    drag_mouse(view, RIGHT, QPoint(400, 300), QPoint(400, 280))
    assert (view.level, view.window_width, requests) == (GRAY_LEVEL, 5, [view.analysis])
    pixels = np.full((800, 1000), 1594, np.uint16)  # 16 values per gray level
    pixels[:, 300:], pixels[:, 700:] = 1606, 6000
    view.set_full_depth_image(create_analysis(), DisplayImage(pixels, 0, 4080))
    assert len(set(get_levels())) == 1  # another film's image is ignored
    view.set_full_depth_image(view.analysis, DisplayImage(pixels, 0, 4080))
    assert get_levels() == [108, 147, 255]
    view.adjust_window(1000, 0)
    assert get_levels() == [0, 0, 128]


def test_default_window_shows_every_gray_level_unchanged(view):
    levels = np.arange(256, dtype=np.uint8)[None]
    image = WindowedImage(levels).render(256, view.level, view.window_width, is_inverted=False)
    assert bytes(image.constBits()) == levels.tobytes()


@pytest.mark.parametrize(
    ("spacing_mm", "expected"), [(0.2, "100 mm"), (None, "500 px (no scale in the file)")]
)
def test_ruler_gives_millimeters_only_with_a_pixel_spacing(view, spacing_mm, expected):
    view.set_analysis(create_analysis(metadata=DicomMetadata(pixel_spacing_mm=spacing_mm)))
    view.set_ruler_enabled(True)
    unmeasured_pixels = grab_pixels(view)
    drag_mouse(view, LEFT, map_to_view(view, (0.1, 0.125)), map_to_view(view, (0.4, 0.625)))
    assert [view.describe_length(segment) for segment in view.ruler_segments] == [expected]
    assert not np.array_equal(grab_pixels(view), unmeasured_pixels)
    QTest.keyClick(view, Qt.Key.Key_Escape)
    assert np.array_equal(grab_pixels(view), unmeasured_pixels)


def test_another_film_resets_the_ruler_window_and_selection(view):
    initial_pixels = grab_pixels(view)
    view.set_ruler_enabled(True)
    drag_mouse(view, LEFT, QPoint(100, 100), QPoint(200, 200))
    view.adjust_window(30, 30)
    view.select_finding("effusion")
    view.zoom_by(3)
    view.set_analysis(create_analysis())
    assert np.array_equal(grab_pixels(view), initial_pixels)


def test_selected_finding_is_shown_though_hidden_and_out_of_view(view):
    view.set_marks_visible(False)
    turn_wheel(view, map_to_view(view, (0.1, 0.1)), 12)
    view.select_finding("effusion")
    assert has_color(view, xray_overlay.SELECTED_REGION_COLOR)
    assert not has_color(view, xray_overlay.REGION_COLOR)


def test_click_on_a_box_selects_its_finding(view):
    names = []
    view.finding_clicked.connect(names.append)
    for point in ((0.5, 0.5), (0.7, 0.7)):
        QTest.mouseClick(view, LEFT, pos=map_to_view(view, point))
    assert names == ["effusion"]


def test_cardiothoracic_lines_are_drawn_on_request(view):
    view.set_analysis(create_analysis(cardiothoracic_lines=(((0.4, 0.5), (0.7, 0.5)),)))
    hidden_pixels = grab_pixels(view)
    view.set_cardiothoracic_lines_visible(True)
    position = map_to_view(view, (0.5, 0.5))
    changed = (grab_pixels(view) != hidden_pixels).any(axis=2)
    assert changed[position.y(), position.x()]


@pytest.mark.parametrize("zoom", [1, 5])
def test_side_labels_never_cover_the_film(view, zoom):
    view.set_marks_visible(False)
    view.zoom_by(zoom)
    rect = (view.get_film_rect() & view.get_viewport_rect()).toRect()
    pixels = grab_pixels(view)
    assert (pixels[rect.top() : rect.bottom(), rect.left() : rect.right()] == GRAY_LEVEL).all()
    assert pixels[:, : rect.left()].max() == pixels[:, rect.right() + 1 :].max() == 255


def create_dated_visit(month, right, left, study_date=""):
    analysis = create_analysis(
        extent=LungExtent(right, left),
        extent_error=0.7,
        metadata=DicomMetadata(study_date=study_date),
    )
    return Visit(created_at=datetime(2026, month, 1).astimezone(), films=(Attachment(analysis),))


def test_comparison_links_zoom_and_pan_both_ways(qtbot):
    comparison = show_widget(qtbot, ComparisonView())
    comparison.set_visits(create_dated_visit(1, 1, 1), create_dated_visit(3, 1, 1))
    earlier_view, current_view = comparison.views
    turn_wheel(earlier_view, QPoint(100, 200), 5)
    assert current_view.zoom == earlier_view.zoom > 2
    zoomed_center = earlier_view.center
    drag_mouse(current_view, LEFT, QPoint(100, 200), QPoint(60, 150))
    assert earlier_view.center == current_view.center != zoomed_center


def test_comparison_gives_dates_change_and_history(qtbot):
    comparison = show_widget(qtbot, ComparisonView())
    earlier, current = create_dated_visit(2, 3, 1), create_dated_visit(3, 1, 1.5)
    comparison.set_visits(earlier, current, [earlier, create_dated_visit(1, 2, 0), Visit()])
    assert comparison.earlier_label.text().endswith("2026-02-01")
    assert comparison.change_label.text().startswith("Right lung: better. Left lung: no change")
    assert [sample.extent.right for sample in comparison.chart.samples] == [2, 3, 1]
    assert has_color(comparison.chart, "#2f86d6")
    comparison.set_visits(earlier, replace(current, films=()))
    assert comparison.chart.isHidden()
    assert "not measured" in comparison.change_label.text()


def test_comparison_orders_films_by_their_own_dates(qtbot):
    comparison = show_widget(qtbot, ComparisonView())
    old_film_imported_last = create_dated_visit(3, 1, 1, study_date="2025-06-01")
    comparison.set_visits(create_dated_visit(2, 3, 1), old_film_imported_last)
    assert comparison.change_label.text().startswith("Right lung: worse.")
