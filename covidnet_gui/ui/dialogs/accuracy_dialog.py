"""“Check accuracy here”: measures the model on stored visits, and offers a calibration profile.

The evaluation package loads NumPy and Matplotlib, so it is first imported in a worker.
"""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from threading import Event
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QProgressBar, QPushButton, QWidget

from covidnet_gui.common.errors import CovidnetError
from covidnet_gui.inference.profile import Profile, save_applied_profile
from covidnet_gui.messages.formatting import format_percent
from covidnet_gui.messages.translation import _
from covidnet_gui.services.task_runner import Pool
from covidnet_gui.services.workspace import Workspace
from covidnet_gui.ui.dialogs.accuracy_table import AccuracyTable
from covidnet_gui.ui.dialogs.file_chooser import FileChooser
from covidnet_gui.ui.widgets.factories import (
    ComboBox,
    create_column,
    create_label,
    create_row,
    set_optional_text,
)

if TYPE_CHECKING:
    from covidnet_gui.evaluation.accuracy_check import CheckResult

SENSITIVITIES = (0.8, 0.85, 0.9, 0.95, 0.98)
DEFAULT_SENSITIVITY = 0.9


class AccuracyDialog(QDialog):
    def __init__(self, parent: QWidget | None, workspace: Workspace) -> None:
        super().__init__(parent)
        self._workspace = workspace
        self._check_result: CheckResult | None = None
        self._check_cancelled = Event()  # a new one for each check
        self._is_closed = False
        self._create_widgets()
        self.sensitivity_box.currentIndexChanged.connect(self._start_check)
        self.apply_button.clicked.connect(self._apply_proposed_profile)
        self.default_button.clicked.connect(lambda: self._set_profile(None))
        self.report_button.clicked.connect(self._save_report)
        self.close_button.clicked.connect(self.reject)
        self._start_check()

    def done(self, result: int) -> None:
        self._is_closed = True
        self._check_cancelled.set()
        super().done(result)

    def _create_widgets(self) -> None:
        self.setWindowTitle(_("Check accuracy here"))
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        introduction = _(
            "This compares the model with the test results that you recorded: COVID-19 test, "
            "Xpert or smear. Nothing changes unless you apply the new profile."
        )
        sensitivity_text = _("Patients with disease that a new profile must catch")
        self.sensitivity_box = ComboBox(sensitivity_text)
        for sensitivity in SENSITIVITIES:
            self.sensitivity_box.addItem(format_percent(sensitivity), sensitivity)
        self.sensitivity_box.setCurrentIndex(SENSITIVITIES.index(DEFAULT_SENSITIVITY))
        self.progress_bar = QProgressBar(textVisible=False)
        self.progress_bar.setAccessibleName(_("Films read"))
        self.table = AccuracyTable()
        self.status_label, self.change_label = create_label(), create_label()
        self.warning_label = create_label(style="warning")
        self.report_button = QPushButton(_("Save report…"), autoDefault=False)
        self.default_button = QPushButton(_("Use default thresholds"), autoDefault=False)
        self.apply_button = QPushButton(_("Apply profile"), autoDefault=False)
        self.close_button = QPushButton(_("Close"), default=True)
        self.setLayout(
            create_column(
                create_label(introduction, "faint"),
                create_row(create_label(sensitivity_text, wrap=False), self.sensitivity_box, None),
                *(self.status_label, self.progress_bar, self.table),
                *(self.change_label, self.warning_label, None),
                create_row(
                    *(self.report_button, self.default_button, None),
                    *(self.apply_button, self.close_button),
                ),
                margin=16,
                spacing=12,
            )
        )
        self.resize(720, 480)

    def _start_check(self) -> None:
        self._check_cancelled.set()
        self._check_cancelled = cancelled = Event()
        self.destroyed.connect(lambda: cancelled.set())  # also if the window closes first
        self._show_pending(_("Reading the stored films…"))
        workspace, previous_result = self._workspace, self._check_result
        sensitivity = self.sensitivity_box.currentData()

        def call_if_current[**P](
            slot: Callable[P, None], /, *args: P.args, **kwargs: P.kwargs
        ) -> None:
            if not cancelled.is_set():
                slot(*args, **kwargs)

        def report_progress(done_count: int, total_count: int) -> None:
            callback = partial(call_if_current, self._show_progress, done_count, total_count)
            workspace.runner.post(callback)

        def run_check() -> CheckResult:
            from covidnet_gui.evaluation.accuracy_check import AccuracyCheck

            check = AccuracyCheck(workspace.store, report_progress, cancelled.is_set)
            return check.run(workspace.analyzer.get_models(), sensitivity, previous_result)

        workspace.runner.submit(
            Pool.MAINTENANCE,
            run_check,
            lambda check_result: call_if_current(self._show_result, check_result),
            lambda error: call_if_current(self._show_error, error),
        )

    def _show_pending(self, text: str) -> None:
        self.status_label.setText(text)
        self.progress_bar.setRange(0, 0)
        self.progress_bar.show()
        for widget in (self.table, self.change_label, self.warning_label):
            widget.hide()
        for button in (self.apply_button, self.default_button, self.report_button):
            button.setEnabled(False)

    def _show_progress(self, done_count: int, total_count: int) -> None:
        self.progress_bar.setRange(0, total_count)
        self.progress_bar.setValue(done_count)

    def _show_result(self, check_result: CheckResult) -> None:
        self._check_result = check_result
        calibration = check_result.calibration
        self.progress_bar.hide()
        self.status_label.setText(check_result.describe_status())
        self.table.set_points(check_result.current, calibration.proposed if calibration else None)
        set_optional_text(self.change_label, check_result.describe_changes())
        set_optional_text(self.warning_label, check_result.describe_warnings())
        self.report_button.setEnabled(bool(check_result.scored_rows))
        self.default_button.setEnabled(check_result.has_custom_profile)
        self.apply_button.setEnabled(
            bool(calibration and calibration.profile.id != check_result.models.profile_id)
        )

    def _show_error(self, error: CovidnetError) -> None:
        if self._is_closed:
            self._workspace.failed.emit(str(error))
            return
        if self._check_result:
            self._show_result(self._check_result)
        self.progress_bar.hide()
        set_optional_text(self.warning_label, str(error))

    def _apply_proposed_profile(self) -> None:
        if self._check_result and self._check_result.calibration:
            self._set_profile(self._check_result.calibration.profile)

    def _set_profile(self, profile: Profile | None) -> None:
        def activate_profile(profile_path: Path | None) -> None:
            self._workspace.analyzer.set_profile(profile_path)
            if not self._is_closed:
                self._start_check()

        self._show_pending(_("Changing the thresholds…"))
        task = partial(save_applied_profile, profile)
        self._workspace.runner.submit(Pool.MAINTENANCE, task, activate_profile, self._show_error)

    def _save_report(self) -> None:
        path = FileChooser(self).choose_save_path(_("Save report"), "accuracy.html")
        if path and self._check_result:
            task = partial(self._check_result.save_report, path)
            self._workspace.runner.submit(
                Pool.MAINTENANCE, task, lambda _result: self._show_saved(path), self._show_error
            )

    def _show_saved(self, path: Path) -> None:
        if not self._is_closed:
            self.status_label.setText(_("The report is saved as {name}.").format(name=path.name))
