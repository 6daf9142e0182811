"""Binds actions to the visit that the user means."""

from collections.abc import Callable
from functools import partial

from PySide6.QtGui import QAction

from covidnet_gui.domain.visit import Visit
from covidnet_gui.ui.controllers.context import WindowContext
from covidnet_gui.ui.worklist.panel import WorklistPanel

type VisitCommand = Callable[[Visit], object]
type VisitPredicate = Callable[[Visit], bool]


def is_analyzed(visit: Visit) -> bool:
    """True if `visit` holds something, and no file of it awaits analysis."""
    return not visit.is_blank and not visit.pending_files


class VisitCommands:
    """A command that is triggered while another visit is loading waits for that visit.

    Each command receives its visit, so a later change of the screen cannot redirect it.
    """

    def __init__(self, context: WindowContext, worklist: WorklistPanel) -> None:
        self._context, self._worklist = context, worklist
        self._predicates: dict[QAction, VisitPredicate] = {}
        self._deferred: tuple[QAction, VisitCommand] | None = None
        self._awaited_key: str | None = None
        context.signals.visit_changed.connect(self._update)
        worklist.search_pending_changed.connect(self._await_first_match)

    def bind(
        self, action: QAction, command: VisitCommand, is_applicable: VisitPredicate = is_analyzed
    ) -> None:
        self._predicates[action] = is_applicable
        action.setEnabled(is_applicable(self._context.session.visit))
        action.triggered.connect(lambda: self._request(action, command))

    def _request(self, action: QAction, command: VisitCommand) -> None:
        if self._is_switching():
            self._deferred = action, command
            self._awaited_key = self._context.session.requested_key
        else:
            command(self._context.session.visit)

    def _await_first_match(self) -> None:
        rows = self._context.workspace.worklist.rows
        self._awaited_key = rows[0].visit.key if rows else None
        self._update()

    def _is_switching(self) -> bool:
        return self._worklist.is_search_pending or self._context.session.is_loading

    def _update(self) -> None:
        session, is_switching = self._context.session, self._is_switching()
        for action, is_applicable in self._predicates.items():
            action.setEnabled(is_switching or is_applicable(session.visit))
        if self._deferred and not is_switching:
            (action, command), self._deferred = self._deferred, None
            if session.visit.key == self._awaited_key and action.isEnabled():
                self._context.defer(partial(command, session.visit))
