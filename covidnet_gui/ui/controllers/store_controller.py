"""Commands on the whole store: export, count, back up, restore, keep and delete."""

from collections.abc import Callable
from datetime import date
from functools import partial
from pathlib import Path

from covidnet_gui.messages.translation import _, ngettext
from covidnet_gui.storage.errors import StoreProblem
from covidnet_gui.storage.visit_copy import RestoreReport
from covidnet_gui.ui.controllers.context import WindowContext
from covidnet_gui.ui.dialogs.file_chooser import clear_qt_file_history
from covidnet_gui.ui.dialogs.messages import ask_question, confirm_action
from covidnet_gui.ui.dialogs.monthly_count import MonthlyCountDialog
from covidnet_gui.ui.dialogs.passphrase import NewPassphraseDialog, ask_passphrase
from covidnet_gui.ui.widgets.store_status import StoreStatusView

BACKUP_SUFFIX = ".covidnet"
MAX_LISTED_NAME_COUNT = 15


class StoreController:
    def __init__(self, context: WindowContext, status_view: StoreStatusView) -> None:
        self._context, self._status_view = context, status_view
        self._maintenance = context.workspace.maintenance
        self._reported_problem: StoreProblem | None = None
        self._monthly_count: MonthlyCountDialog | None = None
        actions = context.actions
        actions.keep_visits.triggered.connect(self._set_persistent)
        actions.export_list.triggered.connect(self._export_list)
        actions.show_monthly_count.triggered.connect(self._show_monthly_count)
        actions.back_up.triggered.connect(self._back_up)
        actions.restore.triggered.connect(self._request_restore)
        actions.delete_all.triggered.connect(self._delete_all)
        status_view.set_aside_button.clicked.connect(self._offer_repair)
        context.signals.store_status_changed.connect(self._show_status)
        self._show_status()

    def confirm_close(self) -> bool:
        """Save what is pending. Return False if that fails and the user keeps the window open."""
        while unsaved_count := self._context.workspace.flush():
            summary = ngettext(
                "{count} visit is not saved.", "{count} visits are not saved.", unsaved_count
            ).format(count=unsaved_count)
            question = f"{summary}\n\n{self._maintenance.status.message}"
            answers = _("Try again"), _("Close and lose them")
            index = ask_question(self._context.window, question, *answers, default=0)
            if index != 0:
                return index is not None
        return True

    def _show_status(self) -> None:
        status, actions = self._maintenance.status, self._context.actions
        self._status_view.set_status(status)
        actions.keep_visits.setChecked(status.is_persistent)
        self._context.services.settings.should_keep_visits = status.is_persistent
        actions.back_up.setEnabled(status.is_persistent)
        actions.restore.setEnabled(status.is_persistent)
        if status.problem and status.problem != self._reported_problem:
            consequence = _("New visits stay open in the app, and are saved as soon as possible.")
            self._context.show_error(f"{status.message}\n\n{consequence}")
        self._reported_problem = status.problem

    def _set_persistent(self, is_persistent: bool) -> None:
        context = self._context
        question = _(
            "Stop keeping visits? Visits from now on are lost when COVIDNet closes. Those "
            "already stored stay on this computer, and are listed again when you turn this back on."
        )
        if is_persistent or confirm_action(context.window, question, _("Stop keeping")):
            self._maintenance.set_persistent(is_persistent)
        else:
            context.actions.keep_visits.setChecked(True)

    def _export_list(self) -> None:
        context = self._context
        file_name = f"COVIDNet-{date.today()}.csv"
        if path := context.chooser.choose_save_path(_("Export the list"), file_name):
            query = context.workspace.worklist.query
            self._maintenance.export_visits(path, query, lambda _count: context.confirm_saved(path))

    def _show_monthly_count(self) -> None:
        context = self._context
        if self._monthly_count:
            self._monthly_count.show_month(date.today())
        else:
            self._monthly_count = MonthlyCountDialog(
                context.window, self._maintenance, context.chooser
            )
        self._monthly_count.open()

    def _back_up(self) -> None:
        context = self._context
        dialog = NewPassphraseDialog(context.window)
        if not dialog.run():
            return
        passphrase, file_name = dialog.passphrase, f"COVIDNet-{date.today()}{BACKUP_SUFFIX}"
        if path := context.chooser.choose_save_path(_("Back up"), file_name):
            context.toast.show_text(_("Backing up…"))
            self._maintenance.back_up(path, passphrase, context.confirm_saved)

    def _request_restore(self) -> None:
        if self._maintenance.status.problem == StoreProblem.DAMAGED:
            self._set_aside_store(self._choose_backup)
        else:
            self._choose_backup()

    def _offer_repair(self) -> None:
        def offer_restore() -> None:
            question = _("The damaged file was set aside. Restore a backup now?")
            if confirm_action(self._context.window, question, _("Restore")):
                self._choose_backup()

        self._set_aside_store(offer_restore)

    def _set_aside_store(self, on_success: Callable[[], None]) -> None:
        question = _(
            "The file of stored visits is damaged. Set it aside and start a new one? Nothing is "
            "deleted, and the visits that are open now are kept."
        )
        if confirm_action(self._context.window, question, _("Set aside")):
            self._maintenance.set_aside_store(lambda _path: self._context.defer(on_success))

    def _choose_backup(self) -> None:
        chooser = self._context.chooser
        for path in chooser.choose_files(_("Restore"), [BACKUP_SUFFIX], allow_multiple=False):
            self._restore(path, None)

    def _restore(self, path: Path, passphrase: str | None) -> None:
        def retry_with_passphrase(reason: str) -> None:
            if (entered_passphrase := ask_passphrase(self._context.window, reason)) is not None:
                self._restore(path, entered_passphrase)

        self._maintenance.restore(
            path,
            passphrase,
            self._show_restore_report,
            lambda reason: self._context.defer(partial(retry_with_passphrase, reason)),
        )

    def _show_restore_report(self, report: RestoreReport) -> None:
        count = report.restored_count
        text = ngettext("{count} visit restored.", "{count} visits restored.", count).format(
            count=count
        )
        if not report.skipped:
            self._context.toast.show_text(text)
            return
        heading = _("Damaged in the backup, and skipped ({count}):").format(
            count=len(report.skipped)
        )
        names = list(report.skipped[:MAX_LISTED_NAME_COUNT])
        if len(report.skipped) > len(names):
            names.append("…")
        self._context.show_error("\n".join([text, "", heading, *names]))

    def _delete_all(self) -> None:
        context = self._context
        question = _("Delete every visit on this computer? This cannot be undone.")
        if confirm_action(context.window, question, _("Delete all")):
            context.chooser.directory = Path.home()
            clear_qt_file_history()
            self._maintenance.delete_all()
