"""Every action of the main window, with its menu entry, shortcut and icon."""

from PySide6.QtGui import QAction, QActionGroup, QKeySequence
from PySide6.QtWidgets import QMainWindow, QMenu

from covidnet_gui.messages.translation import _
from covidnet_gui.rendering.theme import LIGHT, Theme
from covidnet_gui.ui.icons import create_icon

# Each name is in its own language, so none is translated.
LANGUAGE_NAMES = {"en": "English", "fr": "Français", "es": "Español", "pt": "Português"}


class Actions:
    def __init__(self, window: QMainWindow) -> None:
        self._window = window
        self._theme = LIGHT
        self._icon_names: dict[QAction, str] = {}
        menu_bar = window.menuBar()
        self._add_file_actions(menu_bar.addMenu(_("&File")))
        self._add_visit_actions(menu_bar.addMenu(_("V&isit")))
        self._add_record_actions(menu_bar.addMenu(_("&Records")))
        self._add_view_actions(menu_bar.addMenu(_("&View")))
        self._add_cough_actions(menu_bar.addMenu(_("C&ough")))
        self.dicom_menu = menu_bar.addMenu("&DICOM")
        self._add_settings_actions(menu_bar.addMenu(_("&Settings")))
        menu = menu_bar.addMenu(_("&Help"))
        self.show_guide = self._add(menu, _("Clinician's &guide"), "F1")
        self.show_about = self._add(menu, _("&About"), "Shift+F1")

    def apply_theme(self, theme: Theme) -> None:
        self._theme = theme
        for action, icon_name in self._icon_names.items():
            action.setIcon(create_icon(icon_name, theme))

    def set_button(self, action: QAction, icon_name: str, text: str = "") -> None:
        """Set how `action` looks on a button."""
        self._icon_names[action] = icon_name
        action.setIcon(create_icon(icon_name, self._theme))
        action.setIconText(text)
        action.setIconVisibleInMenu(False)

    def _add_file_actions(self, menu: QMenu) -> None:
        self.open_xray = self._add(menu, _("Open &X-ray…"), "Ctrl+O")
        self.open_cough = self._add(menu, _("Open &cough…"), "Ctrl+U")
        self.open_directory = self._add(menu, _("Open &folder or CD…"), "Ctrl+Shift+O")
        self.paste = self._add(menu, _("Paste an &image"), "Ctrl+V")
        self.pair_by_name = self._add(
            menu, _("Pair films and coughs by file &name"), "Ctrl+Shift+P", is_checked=False
        )
        self.cancel_import = self._add(menu, _("Sto&p reading files"), "Esc")
        menu.addSeparator()
        self.save_report = self._add(menu, _("Save &report…"), "Ctrl+S")
        self.print_report = self._add(menu, _("Prin&t report…"), "Ctrl+P")
        self.save_referral_package = self._add(menu, _("Save referra&l package…"), "Ctrl+Shift+S")
        menu.addSeparator()
        self.quit = self._add(menu, _("&Quit"), "Ctrl+Q")
        self.set_button(self.open_xray, "xray", _("Open X-ray"))
        self.set_button(self.open_cough, "waveform", _("Open cough"))
        self.set_button(self.open_directory, "directory", _("Folder"))
        self.set_button(self.cancel_import, "stop", _("Stop"))
        self.set_button(self.save_report, "report", _("Report"))
        self.set_button(self.print_report, "print", _("Print"))
        self.set_button(self.save_referral_package, "send", _("Referral"))

    def _add_visit_actions(self, menu: QMenu) -> None:
        self.new_visit = self._add(menu, _("&New visit"), "Ctrl+N")
        self.compare = self._add(
            menu, _("&Compare with an earlier film"), "Ctrl+L", is_checked=False
        )
        menu.addSeparator()
        self.agree = self._add(menu, _("I &agree"), "Ctrl+G")
        self.overrule = self._add(menu, _("&Overrule…"), "Ctrl+Shift+G")
        self.record_referral = self._add(menu, _("Record a &referral…"))
        menu.addSeparator()
        self.undo = self._add(menu, _("&Undo"), "Ctrl+Z")
        self.remove_file = self._add(menu, _("Remove a &file…"))
        self.move_file = self._add(menu, _("&Move a file to another patient…"))
        self.merge_patients = self._add(menu, _("Mer&ge with another patient…"))
        self.split_patient = self._add(menu, _("Move this vi&sit to another patient…"))
        menu.addSeparator()
        self.delete_visit = self._add(menu, _("&Delete this visit…"), "Ctrl+D")
        self.set_button(self.new_visit, "new_visit", _("New visit"))
        self.set_button(self.compare, "compare", _("Compare"))
        self.set_button(self.agree, "check", _("I agree"))
        self.record_referral.setIconText(_("Refer…"))

    def _add_record_actions(self, menu: QMenu) -> None:
        self.search = self._add(menu, _("&Search"), "Ctrl+F")
        self.export_list = self._add(menu, _("&Export the list to CSV…"), "Ctrl+E")
        self.show_monthly_count = self._add(menu, _("&Monthly count…"), "Ctrl+M")
        self.check_accuracy = self._add(menu, _("&Check accuracy here…"))
        menu.addSeparator()
        self.keep_visits = self._add(
            menu, _("&Keep visits on this computer"), "Ctrl+Shift+K", is_checked=True
        )
        self.back_up = self._add(menu, _("&Back up…"), "Ctrl+B")
        self.restore = self._add(menu, _("&Restore…"), "Ctrl+Shift+B")
        self.delete_all = self._add(menu, _("De&lete all visits…"), "Ctrl+Shift+D")

    def _add_view_actions(self, menu: QMenu) -> None:
        self.show_marks = self._add(menu, _("All &marks"), "M", is_checked=True)
        self.show_film_heatmap = self._add(menu, _("&Heat on the film"), "H", is_checked=True)
        self.show_heart_lines = self._add(menu, _("Hear&t and chest widths"), "T", is_checked=False)
        self.invert = self._add(menu, _("&Invert"), "I", is_checked=False)
        self.use_ruler = self._add(menu, _("R&uler"), "R", is_checked=False)
        menu.addSeparator()
        self.zoom_in = self._add(menu, _("&Zoom in"), "+")
        self.zoom_in.setShortcuts([QKeySequence("+"), QKeySequence("=")])
        self.zoom_out = self._add(menu, _("Zoom &out"), "-")
        self.fit_to_view = self._add(menu, _("&Fit"), "F")
        self.brighten = self._add(menu, _("&Brighter"), "B")
        self.darken = self._add(menu, _("D&arker"), "Shift+B")
        self.increase_contrast = self._add(menu, _("More &contrast"), "C")
        self.decrease_contrast = self._add(menu, _("&Less contrast"), "Shift+C")
        self.reset_view = self._add(menu, _("&Reset the view"), "0")
        menu.addSeparator()
        self.full_screen = self._add(menu, _("Full &screen"), "F11", is_checked=False)
        self.use_dark_theme = self._add(menu, _("&Dark colours"), "Ctrl+T", is_checked=False)
        self.set_button(self.show_marks, "marks")
        self.set_button(self.show_film_heatmap, "heatmap")
        self.set_button(self.show_heart_lines, "heart_ratio")
        self.set_button(self.invert, "invert")
        self.set_button(self.use_ruler, "ruler")
        self.set_button(self.reset_view, "reset")
        self.set_button(self.full_screen, "full_screen")

    def _add_cough_actions(self, menu: QMenu) -> None:
        self.record = self._add(menu, _("&Record or stop"), "Ctrl+R")
        self.play = self._add(menu, _("&Play or pause"), "P")
        self.show_cough_heatmap = self._add(
            menu, _("&Heat on the spectrogram"), "Shift+H", is_checked=False
        )
        self.set_button(self.record, "microphone", _("Record"))
        self.set_button(self.play, "play", _("Play"))
        self.set_button(self.show_cough_heatmap, "heatmap", _("Heat"))

    def _add_settings_actions(self, menu: QMenu) -> None:
        self.edit_clinic = self._add(menu, _("&Clinic and clinician…"))
        language_menu = menu.addMenu(_("&Language"))
        self.languages = QActionGroup(self._window)
        for language, name in {"": _("Same as the system"), **LANGUAGE_NAMES}.items():
            action = self._add(language_menu, name, is_checked=False)
            action.setData(language)
            self.languages.addAction(action)

    def _add(
        self, menu: QMenu, text: str, shortcut: str = "", *, is_checked: bool | None = None
    ) -> QAction:
        """Add an action to `menu`. It is checkable unless `is_checked` is None."""
        action = QAction(text, self._window)
        action.setCheckable(is_checked is not None)
        action.setChecked(bool(is_checked))
        if shortcut:
            action.setShortcut(shortcut)
            keys = action.shortcut().toString(QKeySequence.SequenceFormat.NativeText)
            action.setToolTip(f"{action.iconText().rstrip('…')} ({keys})")
        menu.addAction(action)
        self._window.addAction(action)  # the shortcut also works while the menu bar is hidden
        return action
