"""Draws, plays and records the open visit's cough."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from covidnet_gui.common.errors import CovidnetError
from covidnet_gui.domain.cough_result import CoughAnalysis
from covidnet_gui.domain.visit import FileKind, Visit
from covidnet_gui.messages.cough_summary import describe_late_recording
from covidnet_gui.messages.notices import format_notice
from covidnet_gui.messages.translation import _
from covidnet_gui.rendering.qt_platform import AUDIO_LIBRARIES, require_libraries
from covidnet_gui.ui.controllers.context import WindowContext
from covidnet_gui.ui.widgets.cough_panel import CoughPanel

if TYPE_CHECKING:
    from covidnet_gui.rendering.cough_plot import CoughPlot
    from covidnet_gui.ui.audio_devices import Player, Recorder

type RecordingHandler = Callable[[Callable[[Path], None], Visit], None]


class CoughController:
    def __init__(
        self, context: WindowContext, panel: CoughPanel, on_recorded: RecordingHandler
    ) -> None:
        self._context, self._panel, self._on_recorded = context, panel, on_recorded
        self.player: Player | None = None
        self.recorder: Recorder | None = None
        self._visit = context.session.visit
        self._analysis: CoughAnalysis | None = None
        self._plot: CoughPlot | None = None
        actions = context.actions
        actions.show_cough_heatmap.toggled.connect(panel.view.set_heatmap_visible)
        actions.play.triggered.connect(
            lambda: self._stop_playback() if self.player else self._start_playback()
        )
        actions.record.triggered.connect(
            lambda: self._finish_recording() if self.recorder else self._start_recording()
        )
        panel.view.seek_requested.connect(lambda: self.player and self._start_playback())
        context.signals.visit_changed.connect(self._show_visit)
        self._show_visit()

    def release_devices(self) -> None:
        self._stop_playback()
        self._stop_recording()

    def _show_visit(self) -> None:
        visit = self._context.session.visit
        if self.recorder and visit.key != self._visit.key:  # it must not pass to the next patient
            self._stop_recording()
            self._context.show_error(
                _("The recording was discarded, because another visit was opened. Record again.")
            )
        self._visit = visit
        analysis = visit.primary_recording.analysis if visit.primary_recording else None
        if analysis is not self._analysis:
            self._stop_playback()
            self._analysis, self._plot = analysis, None
            if analysis:
                on_success = partial(self._set_plot, analysis)
                self._context.run_task(partial(_create_plot, analysis), on_success)
        self._update_panel()

    def _set_plot(self, analysis: CoughAnalysis, plot: CoughPlot | None) -> None:
        if analysis is self._analysis:
            self._plot = plot
            self._update_panel()

    def _update_panel(self) -> None:
        panel, actions = self._panel, self._context.actions
        if self.recorder:
            prompt = _(
                "Hold the microphone at arm's length. Ask for three or four coughs, "
                "then press Stop."
            )
            panel.set_content(None, "", prompt, is_recording=True)
        elif self._visit.has_pending_file(FileKind.COUGH):
            panel.set_content(None, _("Reading…"))
        elif self._analysis:
            reason = self._analysis.result.rejection_reason
            status = _("Not assessed") if reason else describe_late_recording(self._visit)
            panel.set_content(self._plot, status, format_notice(reason) if reason else "")
        else:
            panel.set_content(None, _("Drop a recording, or record one"))
        has_plot = panel.view.plot is not None
        actions.play.setEnabled(has_plot)
        actions.show_cough_heatmap.setEnabled(
            has_plot and self._analysis is not None and self._analysis.heatmap is not None
        )

    def _start_playback(self) -> None:
        self._stop_playback()
        assert self._analysis and self._analysis.samples is not None
        view = self._panel.view
        try:
            require_libraries(AUDIO_LIBRARIES)
            from covidnet_gui.ui.audio_devices import Player

            self.player = Player(self._analysis.samples, view.position_seconds, self._panel)
        except CovidnetError as error:
            self._context.show_error(error)
            return
        self.player.position_changed.connect(view.set_position)
        self.player.finished.connect(self._stop_playback)
        self.player.finished.connect(lambda: view.set_position(0))
        self._context.actions.set_button(self._context.actions.play, "pause", _("Pause"))

    def _stop_playback(self) -> None:
        if self.player:
            self.player.stop()
            self.player = None
            self._context.actions.set_button(self._context.actions.play, "play", _("Play"))

    def _start_recording(self) -> None:
        self._stop_playback()
        try:
            require_libraries(AUDIO_LIBRARIES)
            from covidnet_gui.ui.audio_devices import Recorder

            self.recorder = Recorder(self._panel)
        except CovidnetError as error:
            self._context.show_error(error)
            return
        self.recorder.level_changed.connect(self._show_level)
        self.recorder.finished.connect(self._finish_recording)
        self._context.actions.set_button(self._context.actions.record, "stop", _("Stop"))
        self._update_panel()

    def _show_level(self, level: int, duration_seconds: float) -> None:
        self._panel.level_meter.setValue(level)
        self._panel.status.setText(
            _("Recording: {seconds} s").format(seconds=int(duration_seconds))
        )

    def _finish_recording(self) -> None:
        assert self.recorder
        write_file = self.recorder.save
        self._stop_recording()
        self._update_panel()
        self._on_recorded(write_file, self._visit)

    def _stop_recording(self) -> None:
        if self.recorder:
            self.recorder.stop()
            self.recorder = None
            self._context.actions.set_button(
                self._context.actions.record, "microphone", _("Record")
            )


def _create_plot(analysis: CoughAnalysis) -> CoughPlot | None:
    from covidnet_gui.rendering.cough_plot import CoughPlot

    return CoughPlot.from_analysis(analysis)
