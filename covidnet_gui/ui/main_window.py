"""The main window: lays out the panels and creates their controllers."""

from collections.abc import Sequence
from pathlib import Path

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QAction, QCloseEvent, QDragEnterEvent, QDropEvent, QKeyEvent, QResizeEvent
from PySide6.QtWidgets import QApplication, QMainWindow, QSplitter, QWidget

from covidnet_gui.messages.translation import _, get_language
from covidnet_gui.messages.verdict import DISCLAIMER
from covidnet_gui.rendering.theme import DARK, LIGHT
from covidnet_gui.ui.actions import Actions
from covidnet_gui.ui.controllers.context import WindowContext
from covidnet_gui.ui.controllers.cough_controller import CoughController
from covidnet_gui.ui.controllers.film_controller import FilmController
from covidnet_gui.ui.controllers.import_controller import ImportController, get_local_paths
from covidnet_gui.ui.controllers.repair_controller import RepairController
from covidnet_gui.ui.controllers.report_controller import ReportController
from covidnet_gui.ui.controllers.store_controller import StoreController
from covidnet_gui.ui.controllers.visit_commands import VisitCommands
from covidnet_gui.ui.controllers.visit_controller import VisitController
from covidnet_gui.ui.dialogs.accuracy_dialog import AccuracyDialog
from covidnet_gui.ui.dialogs.file_chooser import FileChooser
from covidnet_gui.ui.dialogs.help import show_about, show_guide
from covidnet_gui.ui.dicom_node.controller import DicomNodeController
from covidnet_gui.ui.services import Services, WorkspaceSignals
from covidnet_gui.ui.shortcut_filter import ShortcutFilter
from covidnet_gui.ui.widgets.banner import Banner
from covidnet_gui.ui.widgets.factories import ElidedLabel, create_column
from covidnet_gui.ui.widgets.toast import Toast
from covidnet_gui.ui.widgets.toolbar import Toolbar
from covidnet_gui.ui.widgets.visit_panel import VisitPanel
from covidnet_gui.ui.widgets.xray_panel import XrayPanel
from covidnet_gui.ui.worklist.panel import WorklistPanel

MENU_PADDING = 26
DEFAULT_WIDTH, DEFAULT_HEIGHT = 1500, 900
PANEL_WIDTHS = (226, 652, 464)  # worklist, film and visit, at a window width of 1366
PANEL_STRETCH_FACTORS = (0, 1, 1)


class MainWindow(QMainWindow):
    language_chosen = Signal(str)  # "" follows the system

    def __init__(self, services: Services) -> None:
        super().__init__()
        self.setWindowTitle("COVIDNet")
        self.setAcceptDrops(True)
        self.services, self._settings = services, services.settings
        self._is_detached = False
        self._signals = WorkspaceSignals(services.workspace, self)
        self.menu_actions = Actions(self)
        self.toolbar = Toolbar(self.menu_actions)
        self.worklist = WorklistPanel(services.workspace, self._signals, self.menu_actions)
        self.xray_panel = XrayPanel(self.menu_actions)
        self.visit_panel = VisitPanel(self.menu_actions)
        self.banner = Banner()
        self.toast = Toast(self.xray_panel, self.menu_actions.undo)
        self.context = WindowContext(
            self, services, self._signals, self.menu_actions, FileChooser(self), self.toast
        )
        self._create_layout()
        self._create_controllers()
        self._connect_actions()
        self._restore_settings()
        ShortcutFilter(self)
        self.xray_panel.setFocus()

    def open_paths(self, paths: Sequence[Path]) -> None:
        self._imports.open_paths(paths)

    def detach(self) -> None:
        """Stop observing the services, and release the devices."""
        self._is_detached = True
        self.cough_controller.release_devices()
        self.dicom_node.close()
        self._signals.unsubscribe()
        self.menu_actions.full_screen.setChecked(False)
        self._settings.geometry = self.saveGeometry()
        self._settings.store.sync()

    def closeEvent(self, event: QCloseEvent) -> None:
        if self._is_detached:
            return
        if self._store.confirm_close():
            self.detach()
            self.services.close()
        else:
            event.ignore()

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if get_local_paths(event.mimeData()) or event.mimeData().hasImage():
            event.setDropAction(Qt.DropAction.CopyAction)  # after a move, the source deletes it
            event.accept()

    def dropEvent(self, event: QDropEvent) -> None:
        event.setDropAction(Qt.DropAction.CopyAction)
        event.accept()
        self._imports.open_mime_data(event.mimeData())

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape:
            self.menu_actions.full_screen.setChecked(False)
        super().keyPressEvent(event)

    def resizeEvent(self, event: QResizeEvent) -> None:
        """The disclaimer takes only the width that the menus leave."""
        menus = self.menuBar().actions()
        menu_width = sum(self.fontMetrics().horizontalAdvance(menu.iconText()) for menu in menus)
        self._disclaimer.setMaximumWidth(
            max(self.width() - menu_width - MENU_PADDING * len(menus), 0)
        )
        self.menuBar().setCornerWidget(self._disclaimer)  # also updates the menu bar's layout
        self._disclaimer.show()

    def _create_layout(self) -> None:
        splitter = QSplitter(childrenCollapsible=False, handleWidth=6)
        for panel in (self.worklist, self.xray_panel, self.visit_panel):
            splitter.addWidget(panel)
        splitter.setSizes(list(PANEL_WIDTHS))
        for index, stretch_factor in enumerate(PANEL_STRETCH_FACTORS):
            splitter.setStretchFactor(index, stretch_factor)
        layout = create_column(self.toolbar, (splitter, 1), self.banner, spacing=4)
        layout.setContentsMargins(6, 0, 6, 6)
        content = QWidget()
        content.setLayout(layout)
        self.setCentralWidget(content)
        self._disclaimer = ElidedLabel(_(DISCLAIMER), "faint")
        self._disclaimer.setToolTip(_(DISCLAIMER))
        self._disclaimer.setContentsMargins(0, 3, 8, 0)

    def _create_controllers(self) -> None:
        context, panel = self.context, self.visit_panel
        commands = VisitCommands(context, self.worklist)
        self._imports = ImportController(context, self.xray_panel)
        self.cough_controller = CoughController(context, panel.cough, self._imports.open_recording)
        self._films = FilmController(context, self.xray_panel, panel.findings)
        self._visits = VisitController(context, commands, panel, self.toolbar, self.banner)
        self._repairs = RepairController(context, commands, self._films)
        self._reports = ReportController(context, commands, self._films)
        self._store = StoreController(context, self.worklist.store_status)
        self.toolbar.patient_chosen.connect(self._repairs.assign_patient)
        panel.patient.resolve_button.clicked.connect(self._repairs.resolve_conflict)
        self.dicom_node = DicomNodeController(
            self, context.workspace, lambda: context.session.visit
        )
        self.menu_actions.dicom_menu.addActions(self.dicom_node.actions)
        self.worklist.store_status.add_indicator(self.dicom_node.status_widget)
        self._signals.failed.connect(context.show_error)

    def _connect_actions(self) -> None:
        actions = self.menu_actions
        actions.quit.triggered.connect(self.close)
        actions.search.triggered.connect(lambda: actions.full_screen.setChecked(False))
        actions.search.triggered.connect(self.worklist.focus_search)
        actions.check_accuracy.triggered.connect(
            lambda: AccuracyDialog(self, self.services.workspace).open()
        )
        actions.show_guide.triggered.connect(lambda: show_guide(self))
        actions.show_about.triggered.connect(lambda: show_about(self))
        actions.full_screen.toggled.connect(self._set_full_screen)
        actions.use_dark_theme.triggered.connect(self._choose_theme)
        actions.pair_by_name.triggered.connect(self._save_pairing)
        actions.languages.triggered.connect(self._choose_language)
        self.xray_panel.page_changed.connect(self._update_panel_visibility)

    def _restore_settings(self) -> None:
        settings, actions = self._settings, self.menu_actions
        is_system_dark = QApplication.styleHints().colorScheme() == Qt.ColorScheme.Dark
        actions.use_dark_theme.setChecked(
            settings.is_dark if settings.has_theme else is_system_dark
        )
        actions.pair_by_name.setChecked(settings.should_pair_by_name)
        for action in actions.languages.actions():
            action.setChecked(action.data() == (get_language() if settings.language else ""))
        self._apply_theme()
        if not self.restoreGeometry(settings.geometry):
            available = self.screen().availableSize()
            self.resize(
                min(DEFAULT_WIDTH, available.width()), min(DEFAULT_HEIGHT, available.height())
            )
            if available.width() <= DEFAULT_WIDTH:
                self.setWindowState(Qt.WindowState.WindowMaximized)

    def _save_pairing(self, should_pair: bool) -> None:
        self._settings.should_pair_by_name = should_pair

    def _choose_language(self, action: QAction) -> None:
        self.language_chosen.emit(action.data())

    def _choose_theme(self, is_dark: bool) -> None:
        self._settings.is_dark = is_dark
        self._apply_theme()

    def _apply_theme(self) -> None:
        theme = DARK if self.menu_actions.use_dark_theme.isChecked() else LIGHT
        QApplication.setPalette(theme.create_palette())
        self.setStyleSheet(theme.build_style_sheet())
        self.menu_actions.apply_theme(theme)
        self.worklist.apply_theme(theme)
        self.visit_panel.cough.view.theme = theme

    def _set_full_screen(self, is_full_screen: bool) -> None:
        """The toolbar and the banner stay, since they name the patient and the verdict."""
        state, flag = self.windowState(), Qt.WindowState.WindowFullScreen
        self.setWindowState(state | flag if is_full_screen else state & ~flag)
        self.menuBar().setVisible(not is_full_screen)
        self._update_panel_visibility()
        self.xray_panel.setFocus()

    def _update_panel_visibility(self) -> None:
        is_full_screen = self.menu_actions.full_screen.isChecked()
        if self.xray_panel.is_comparing and self.visit_panel.isVisible():
            self.xray_panel.setFocus()  # otherwise it would pass to the first toolbar button
        self.worklist.setVisible(not is_full_screen)
        self.visit_panel.setVisible(not is_full_screen and not self.xray_panel.is_comparing)
