"""Shows the open visit's films, their findings, and the comparison with an earlier film."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtGui import QAction

from covidnet_gui.domain.assessment import classify_film
from covidnet_gui.domain.visit import Attachment, FileKind, Visit, get_file_name
from covidnet_gui.domain.xray_result import XrayAnalysis
from covidnet_gui.messages.formatting import format_datetime
from covidnet_gui.messages.labels import get_label
from covidnet_gui.messages.notices import format_notice
from covidnet_gui.messages.translation import _
from covidnet_gui.messages.verdict import compose_verdict
from covidnet_gui.services.task_runner import Pool
from covidnet_gui.ui.controllers.context import WindowContext
from covidnet_gui.ui.descriptions import SEPARATOR
from covidnet_gui.ui.widgets.findings_list import FindingsList
from covidnet_gui.ui.widgets.xray_panel import XrayPanel
from covidnet_gui.ui.widgets.xray_view import XrayView

if TYPE_CHECKING:
    from covidnet_gui.dicom.radiograph import DisplayImage

ZOOM_FACTOR = 1.25
LEVEL_STEP = 12  # 8-bit gray levels
WIDTH_STEP = 24


class FilmController:
    def __init__(self, context: WindowContext, panel: XrayPanel, findings: FindingsList) -> None:
        self._context, self._panel, self._findings = context, panel, findings
        self._visit = Visit()
        self.film: Attachment[XrayAnalysis] | None = None  # the one on screen
        self.compared_visit: Visit | None = None  # with its arrays
        self._comparable_visits: list[Visit] = []
        self._connect_view_actions()
        findings.finding_selected.connect(self._select_finding)
        panel.view.finding_clicked.connect(findings.select_finding)
        panel.film_selector.activated.connect(
            lambda index: self._show_film(self._visit.films[index])
        )
        panel.earlier_visit_selector.activated.connect(self._load_compared_visit)
        context.actions.compare.toggled.connect(self._toggle_comparison)
        context.signals.visit_changed.connect(self._show_visit)
        self._show_visit()

    def _connect_view_actions(self) -> None:
        actions, panel = self._context.actions, self._panel
        for view in (panel.view, *panel.comparison.views):
            actions.show_marks.toggled.connect(view.set_marks_visible)
            actions.show_film_heatmap.toggled.connect(view.set_heatmap_visible)
            actions.show_heart_lines.toggled.connect(view.set_cardiothoracic_lines_visible)
            actions.invert.toggled.connect(view.set_inverted)
            actions.use_ruler.toggled.connect(view.set_ruler_enabled)
            view.full_depth_requested.connect(partial(self._load_full_depth_image, view))
        commands: dict[QAction, Callable[[XrayView], None]] = {
            actions.brighten: lambda view: view.adjust_window(-LEVEL_STEP, 0),
            actions.darken: lambda view: view.adjust_window(LEVEL_STEP, 0),
            actions.increase_contrast: lambda view: view.adjust_window(0, -WIDTH_STEP),
            actions.decrease_contrast: lambda view: view.adjust_window(0, WIDTH_STEP),
            actions.fit_to_view: XrayView.fit_to_view,
            actions.reset_view: XrayView.reset_view,
        }
        for action, command in commands.items():
            action.triggered.connect(lambda *, command=command: self._apply_to_views(command))
        actions.reset_view.triggered.connect(lambda: actions.invert.setChecked(False))
        actions.zoom_in.triggered.connect(lambda: self._zoom_by(ZOOM_FACTOR))
        actions.zoom_out.triggered.connect(lambda: self._zoom_by(1 / ZOOM_FACTOR))

    def _apply_to_views(self, command: Callable[[XrayView], None]) -> None:
        panel = self._panel
        for view in panel.comparison.views if panel.is_comparing else (panel.view,):
            command(view)

    def _zoom_by(self, factor: float) -> None:
        panel = self._panel
        (panel.comparison.current_view if panel.is_comparing else panel.view).zoom_by(factor)

    def _select_finding(self, name: str | None) -> None:
        if name:
            self._context.actions.show_marks.setChecked(True)
        self._panel.view.select_finding(name)

    def _show_visit(self) -> None:
        previous_visit, visit = self._visit, self._context.session.visit
        self._visit = visit
        films = {film.key: film for film in visit.films}
        has_same_films = list(films) == [film.key for film in previous_visit.films]
        self._comparable_visits = [
            earlier for earlier in self._context.session.earlier_visits if _has_scored_film(earlier)
        ]
        can_compare = bool(self._comparable_visits) and _has_scored_film(visit)
        compare = self._context.actions.compare
        compare.setEnabled(can_compare)
        comparable_keys = [earlier.key for earlier in self._comparable_visits]
        is_stale = self.compared_visit and self.compared_visit.key not in comparable_keys
        if (
            not (can_compare and has_same_films)
            or is_stale
            or visit.has_pending_file(FileKind.XRAY)
        ):
            self.compared_visit = None
            compare.setChecked(False)
        self._show_film(
            films[self.film.key] if self.film and has_same_films else visit.primary_film
        )

    def _show_film(self, film: Attachment[XrayAnalysis] | None) -> None:
        actions, panel = self._context.actions, self._panel
        if (film and film.key) != (self.film and self.film.key):
            # Hidden marks must not carry over to the next patient's film.
            actions.show_marks.setChecked(True)
            actions.invert.setChecked(False)
            actions.use_ruler.setChecked(False)
            self._findings.select_finding(None)
        self.film = film
        is_reading = self._visit.has_pending_file(FileKind.XRAY)
        analysis = film.analysis if film and not is_reading else None
        result = analysis.result if analysis else None
        panel.view.set_analysis(analysis if analysis and analysis.pixels is not None else None)
        self._findings.set_result(result, self._visit.age_years)
        actions.show_heart_lines.setEnabled(bool(result and result.cardiothoracic_lines))
        self._fill_selectors()

        reason = (
            format_notice(result.rejection_reason) if result and result.rejection_reason else ""
        )
        if is_reading:
            panel.show_message(_("Reading the film…"), is_busy=True)
        elif self.compared_visit:
            panel.show_comparison()
        elif panel.view.analysis:
            panel.show_film(_("Not assessed. {reason}").format(reason=reason) if reason else "")
        elif result:
            panel.show_message(_("No image to show"), reason)
        else:
            panel.show_drop_zone()

    def _fill_selectors(self) -> None:
        films, selector = self._visit.films, self._panel.film_selector
        selector.clear()
        for number, film in enumerate(films, 1):
            position = _("Film {number} of {count}").format(number=number, count=len(films))
            assessment = get_label(classify_film(film.analysis.result))
            selector.addItem(SEPARATOR.join((position, assessment, get_file_name(film))), film.key)
        selector.setCurrentIndex(selector.findData(self.film and self.film.key))
        selector.setVisible(len(films) > 1 and not self.compared_visit)

        selector = self._panel.earlier_visit_selector
        selector.clear()
        selector.setVisible(bool(self.compared_visit) and len(self._comparable_visits) > 1)
        if self.compared_visit:
            for visit in self._comparable_visits:
                parts = format_datetime(visit.created_at), compose_verdict(visit).brief
                selector.addItem(SEPARATOR.join(parts), visit.key)
            selector.setCurrentIndex(selector.findData(self.compared_visit.key))

    def _toggle_comparison(self, is_checked: bool) -> None:
        if is_checked:
            self._load_compared_visit(0)
        elif self.compared_visit:
            self.compared_visit = None
            self._show_film(self.film)

    def _load_compared_visit(self, index: int) -> None:
        on_success = partial(self._show_comparison, self._visit.key)
        self._context.session.load_visit(self._comparable_visits[index].key, on_success)

    def _show_comparison(self, visit_key: str, earlier_visit: Visit) -> None:
        if visit_key == self._visit.key and self._context.actions.compare.isChecked():
            self.compared_visit = earlier_visit
            history = [self._visit, *self._context.session.earlier_visits]
            self._panel.comparison.set_visits(earlier_visit, self._visit, history)
            self._show_film(self._visit.primary_film)

    def _load_full_depth_image(self, view: XrayView, analysis: XrayAnalysis) -> None:
        """The view keeps its 8-bit pixels if the original is missing or cannot be decoded."""

        def decode(content: bytes) -> DisplayImage:
            from covidnet_gui.common.virtual_paths import MemoryPath
            from covidnet_gui.xray.loader import load_display_image

            return load_display_image(MemoryPath("film", content), analysis.result.correction)

        def start_decoding(content: bytes | None) -> None:
            if content:
                on_success = partial(view.set_full_depth_image, analysis)
                self._context.services.runner.submit(
                    Pool.INTERACTIVE, partial(decode, content), on_success, lambda _error: None
                )

        earlier_films = self.compared_visit.films if self.compared_visit else ()
        for film in (*self._visit.films, *earlier_films):
            if film.analysis is analysis:
                self._context.session.load_original(film.key, start_decoding)


def _has_scored_film(visit: Visit) -> bool:
    return bool(visit.xray_result and visit.xray_result.probabilities)
