"""Two visits' films side by side, above the extent of each lung over time."""

from collections.abc import Sequence

from PySide6.QtCore import QRectF
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from covidnet_gui.domain.progression import get_imaging_date
from covidnet_gui.domain.visit import Visit
from covidnet_gui.messages.findings import describe_progression
from covidnet_gui.messages.formatting import format_date
from covidnet_gui.messages.translation import _
from covidnet_gui.rendering.extent_chart import ExtentSample, paint_extent_chart
from covidnet_gui.ui.widgets.factories import create_column, create_label, create_row
from covidnet_gui.ui.widgets.xray_view import XrayView

CHART_HEIGHT = 96


class ExtentChart(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName(_("Extent of each lung over time"))
        self.setFixedHeight(CHART_HEIGHT)
        self.samples: list[ExtentSample] = []

    def set_visits(self, visits: Sequence[Visit]) -> None:
        """Plot the visits whose film has an extent. The chart is hidden under two of them."""
        self.samples = [
            ExtentSample(get_imaging_date(visit), visit.xray_result.extent)
            for visit in sorted(
                visits, key=lambda visit: (get_imaging_date(visit), visit.created_at)
            )
            if visit.xray_result and visit.xray_result.extent
        ]
        self.setVisible(len(self.samples) > 1)
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        if self.samples:
            with QPainter(self) as painter:
                paint_extent_chart(painter, QRectF(self.rect()), self.samples, self.palette())


class ComparisonView(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.earlier_view, self.current_view = self.views = XrayView(), XrayView()
        self.earlier_view.setAccessibleName(_("Earlier film"))
        self.earlier_view.viewport_changed.connect(self.current_view.set_viewport)
        self.current_view.viewport_changed.connect(self.earlier_view.set_viewport)
        self.earlier_label = create_label(style="title")
        self.current_label = create_label(style="title")
        self.change_label = create_label()
        self.chart = ExtentChart()
        labels = create_row((self.earlier_label, 1), (self.current_label, 1), spacing=4)
        films = create_row((self.earlier_view, 1), (self.current_view, 1), spacing=4)
        self.setLayout(create_column(labels, (films, 1), self.change_label, self.chart, spacing=4))

    def set_visits(self, earlier: Visit, current: Visit, history: Sequence[Visit] = ()) -> None:
        """`earlier` and `current` hold their arrays. `history` only adds points to the chart."""
        for view, label, template, visit in (
            (self.earlier_view, self.earlier_label, _("Earlier visit: film of {date}"), earlier),
            (self.current_view, self.current_label, _("This visit: film of {date}"), current),
        ):
            view.set_analysis(visit.primary_film.analysis if visit.primary_film else None)
            text = template.format(date=format_date(get_imaging_date(visit)))
            label.setText(text if visit.primary_film else _("No film"))
        self.change_label.setText(describe_progression(earlier, current))
        unique_visits = {visit.key: visit for visit in (*history, earlier, current)}
        self.chart.set_visits(list(unique_visits.values()))
