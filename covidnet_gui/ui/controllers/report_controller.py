"""Saves and prints the report, and saves the referral package."""

import re
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from covidnet_gui.domain.visit import Visit
from covidnet_gui.messages.translation import _
from covidnet_gui.ui.controllers.context import WindowContext
from covidnet_gui.ui.controllers.film_controller import FilmController
from covidnet_gui.ui.controllers.visit_commands import VisitCommands
from covidnet_gui.ui.dialogs.clinic import edit_clinic_names
from covidnet_gui.ui.dialogs.referral import ask_should_deidentify

if TYPE_CHECKING:
    from covidnet_gui.rendering.report import ReportOptions

MAX_FILE_LABEL_LENGTH = 40


class ReportController:
    def __init__(
        self, context: WindowContext, commands: VisitCommands, films: FilmController
    ) -> None:
        self._context, self._films = context, films
        actions = context.actions
        commands.bind(actions.save_report, self._save_report)
        commands.bind(actions.print_report, self._print_report)
        commands.bind(actions.save_referral_package, self._save_referral_package)
        actions.edit_clinic.triggered.connect(
            lambda: edit_clinic_names(context.window, context.services.settings)
        )

    def _save_report(self, visit: Visit) -> None:
        from covidnet_gui.rendering.report import save_report

        context, options = self._context, self._get_options()
        if path := context.chooser.choose_save_path(
            _("Save report"), _build_file_name(visit, ".pdf")
        ):
            task = partial(save_report, visit, path, options)
            context.run_task(task, lambda _result: context.confirm_saved(path))

    def _print_report(self, visit: Visit) -> None:
        from PySide6.QtPrintSupport import QPrintDialog, QPrinter

        from covidnet_gui.rendering.report import print_report

        context, options = self._context, self._get_options()
        printer = QPrinter(QPrinter.PrinterMode.HighResolution)
        if QPrintDialog(printer, context.window).exec():
            context.run_task(
                partial(print_report, visit, printer, options),
                lambda _result: context.toast.show_text(_("The report was sent to the printer.")),
            )

    def _save_referral_package(self, visit: Visit) -> None:
        context, options = self._context, self._get_options()
        should_deidentify = ask_should_deidentify(context.window, visit)
        if should_deidentify is None:
            return
        file_name = _build_file_name(visit, ".zip", is_anonymous=should_deidentify)
        if path := context.chooser.choose_save_path(_("Referral package"), file_name):
            self._write_package(visit, path, options, should_deidentify)

    def _write_package(
        self, visit: Visit, path: Path, options: ReportOptions, should_deidentify: bool
    ) -> None:
        """Load each film's original in turn, then write the package in a worker."""
        context = self._context
        earlier_films = options.earlier_visit.films if options.earlier_visit else ()
        remaining_keys = [film.key for film in (*visit.films, *earlier_films)]
        originals: dict[str, bytes] = {}

        def add_original(content: bytes | None) -> None:
            key = remaining_keys.pop()
            if content:
                originals[key] = content
            load_next_original()

        def load_next_original() -> None:
            if remaining_keys:
                context.session.load_original(remaining_keys[-1], add_original)
            else:
                context.run_task(write_package, lambda _result: context.confirm_saved(path))

        def write_package() -> None:
            from covidnet_gui.rendering.referral_package import save_referral_package

            save_referral_package(visit, path, originals, options, deidentify=should_deidentify)

        load_next_original()

    def _get_options(self) -> ReportOptions:
        """The earlier film is included while it is on screen."""
        from covidnet_gui.rendering.report import ReportOptions

        settings = self._context.services.settings
        return ReportOptions(
            settings.clinic_name, settings.clinician_name, self._films.compared_visit
        )


def _build_file_name(visit: Visit, suffix: str, *, is_anonymous: bool = False) -> str:
    label = "" if is_anonymous else visit.patient.patient_id or visit.patient.name
    label = re.sub(r"\W+", "-", label)[:MAX_FILE_LABEL_LENGTH].strip("-")
    return "-".join(filter(None, ["COVIDNet", label, f"{visit.created_at:%Y-%m-%d-%H%M}"])) + suffix
