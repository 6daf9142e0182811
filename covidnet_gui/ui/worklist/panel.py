"""The worklist's card: filters, the list of visits, import progress and the store's status."""

from PySide6.QtCore import QItemSelectionModel, QModelIndex, Qt, QTimer, Signal
from PySide6.QtWidgets import QAbstractItemView, QListView, QProgressBar, QWidget

from covidnet_gui.messages.translation import _
from covidnet_gui.rendering.theme import Theme
from covidnet_gui.services.workspace import Workspace
from covidnet_gui.storage.worklist_query import WorklistQuery
from covidnet_gui.ui.actions import Actions
from covidnet_gui.ui.icons import create_icon
from covidnet_gui.ui.services import WorkspaceSignals
from covidnet_gui.ui.widgets.factories import (
    Card,
    create_button,
    create_column,
    create_label,
    create_row,
    set_optional_text,
)
from covidnet_gui.ui.widgets.store_status import StoreStatusView
from covidnet_gui.ui.worklist.delegate import WorklistDelegate
from covidnet_gui.ui.worklist.filters import WorklistFilters
from covidnet_gui.ui.worklist.model import WorklistModel

DATE_CHECK_INTERVAL_MS = 30_000


class WorklistPanel(Card):
    search_pending_changed = Signal()

    def __init__(self, workspace: Workspace, signals: WorkspaceSignals, actions: Actions) -> None:
        super().__init__(_("Worklist"))
        self.setMinimumWidth(200)
        self._workspace, self._cancel_action = workspace, actions.cancel_import
        self.is_search_pending = False  # Enter was pressed, and the rows have not arrived
        self._is_updating = False
        self._revealed_key = ""
        self.filters = WorklistFilters()
        self.model = WorklistModel(workspace.worklist, self)
        self._delegate = WorklistDelegate(self.model, self)
        self.view = self._create_view()
        self.empty_label = create_label(style="faint")
        self.empty_label.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.view.viewport().setLayout(create_column(self.empty_label, margin=8))
        self.import_summary = create_label()
        self.import_summary.hide()
        self.progress_bar = QProgressBar(format="%v / %m")
        self.progress_bar.setAccessibleName(_("Files read"))
        self._progress = QWidget()
        cancel_button = create_button(actions.cancel_import)
        self._progress.setLayout(create_row((self.progress_bar, 1), cancel_button, spacing=4))
        self.store_status = StoreStatusView()
        footer = self.import_summary, self._progress, self.store_status
        self.setLayout(create_column(self.filters, (self.view, 1), *footer, margin=6))

        self.filters.changed.connect(self._apply_filters)
        self.filters.search.returnPressed.connect(self._open_first_match)
        self.view.selectionModel().selectionChanged.connect(self._open_selected_visit)
        signals.worklist_changed.connect(self._show_rows)
        signals.visit_changed.connect(self._select_requested_visit)
        signals.import_progressed.connect(self._show_progress)
        signals.import_finished.connect(self._show_import_summary)
        self.date_timer = QTimer(self, interval=DATE_CHECK_INTERVAL_MS)
        self.date_timer.timeout.connect(self._apply_current_date)
        self.date_timer.start()
        self._show_progress()
        if workspace.worklist.query != self.filters.build_query():
            self._apply_filters()
        self._show_rows()

    def apply_theme(self, theme: Theme) -> None:
        self._delegate.theme = theme
        self.filters.toggle_button.setIcon(create_icon("filter", theme))

    def focus_search(self) -> None:
        self.filters.search.setFocus()
        self.filters.search.selectAll()

    def _create_view(self) -> QListView:
        view = QListView()
        view.setObjectName("worklist")
        view.setAccessibleName(_("Visits"))
        view.setModel(self.model)
        view.setItemDelegate(self._delegate)
        view.setMouseTracking(True)
        view.setVerticalScrollMode(QAbstractItemView.ScrollMode.ScrollPerPixel)
        view.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        view.verticalScrollBar().setSingleStep(16)
        return view

    def _apply_filters(self) -> None:
        self.view.scrollToTop()
        self._workspace.worklist.set_query(self.filters.build_query())

    def _apply_current_date(self) -> None:
        """A period such as "Today", and the first day heading, change at midnight."""
        if self.isVisible():  # a replaced window's filters no longer apply
            self._workspace.worklist.set_query(self.filters.build_query())
            self.view.viewport().update()

    def _show_rows(self) -> None:
        worklist, scroll_bar = self._workspace.worklist, self.view.verticalScrollBar()
        previous_row, position = self.view.currentIndex().row(), scroll_bar.value()
        was_visible = self._is_visible(self.view.currentIndex())
        self.model.refresh()
        self.view.executeDelayedItemsLayout()
        scroll_bar.setValue(position)
        self._select_requested_visit()
        if was_visible and self.view.currentIndex().row() != previous_row:
            self.view.scrollTo(self.view.currentIndex())

        is_filtered = worklist.query != WorklistQuery(order=worklist.query.order)
        self.empty_label.setText(
            _("No visit matches the search or the filters.") if is_filtered else _("No visits yet.")
        )
        self.empty_label.setVisible(not worklist.rows and not worklist.is_loading)
        if self.is_search_pending and not worklist.is_loading:
            self._open_first_match()

    def _is_visible(self, index: QModelIndex) -> bool:
        return self.view.viewport().rect().intersects(self.view.visualRect(index))

    def _select_requested_visit(self) -> None:
        key = self._workspace.session.requested_key
        index = self.model.find_index(key)
        if index.isValid() and key != self._revealed_key:
            self._revealed_key = key
            self.view.scrollTo(index)
        self._is_updating = True
        self.view.setAutoScroll(False)
        self.view.selectionModel().setCurrentIndex(
            index, QItemSelectionModel.SelectionFlag.ClearAndSelect
        )
        self.view.setAutoScroll(True)
        self._is_updating = False

    def _open_selected_visit(self) -> None:
        if not self._is_updating:
            for index in self.view.selectedIndexes():
                self._workspace.session.open_visit(self.model.items[index.row()].key)

    def _open_first_match(self) -> None:
        worklist = self._workspace.worklist
        if not worklist.is_loading and worklist.rows:
            self._workspace.session.open_visit(worklist.rows[0].visit.key)
            self.view.setFocus()
        self.is_search_pending = worklist.is_loading
        self.search_pending_changed.emit()

    def _show_progress(self) -> None:
        queue = self._workspace.import_queue
        self._cancel_action.setEnabled(queue.is_running)
        self._progress.setVisible(queue.is_running)
        if queue.is_running:
            self.import_summary.hide()
            self.progress_bar.setMaximum(queue.total_count)
            self.progress_bar.setValue(queue.done_count)

    def _show_import_summary(self, text: str) -> None:
        self._show_progress()
        set_optional_text(self.import_summary, text)
