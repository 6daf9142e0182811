"""Colors and the style sheet, in light and dark."""

from dataclasses import dataclass

from PySide6.QtGui import QColor, QPalette

FILM_BACKDROP = "#0b0e12"


@dataclass(frozen=True)
class Theme:
    window: str
    card: str
    line: str
    text: str
    faint: str
    disabled: str
    accent: str
    selection: str
    warning: str

    def create_palette(self) -> QPalette:
        palette = QPalette(QColor(self.card), QColor(self.window))
        roles = QPalette.ColorRole
        text_roles = roles.WindowText, roles.Text, roles.ButtonText, roles.ToolTipText
        for color, color_roles in (
            (self.text, text_roles),
            (self.card, (roles.Base, roles.ToolTipBase, roles.HighlightedText)),
            (self.window, (roles.AlternateBase,)),
            (self.accent, (roles.Highlight, roles.Link, roles.Accent)),
            (self.faint, (roles.PlaceholderText,)),
        ):
            for role in color_roles:
                palette.setColor(role, QColor(color))
        for role in text_roles:
            palette.setColor(QPalette.ColorGroup.Disabled, role, QColor(self.disabled))
        return palette

    def build_style_sheet(self) -> str:
        return f"""
            #card {{ background: {self.card}; border: 1px solid {self.line}; border-radius: 8px; }}
            #dropZone {{ border: 2px dashed {self.line}; border-radius: 8px; margin: 12px; }}
            #divider {{ background: {self.line}; }}
            #title {{ color: {self.faint}; font-weight: 600; }}
            #faint {{ color: {self.faint}; }}
            #strong {{ font-weight: 600; }}
            #warning {{ color: {self.warning}; font-weight: 600; }}
            #banner QLabel {{ color: white; }}
            #toast {{ background: {self.card}; border: 1px solid {self.accent};
                border-radius: 8px; }}

            QMenuBar {{ background: {self.window}; border: 0; }}
            QMenuBar::item {{ padding: 3px 8px; background: transparent; }}
            QMenuBar::item:selected {{ background: {self.selection}; border-radius: 4px; }}

            QToolButton, QPushButton, ComboBox, QLineEdit, QPlainTextEdit {{
                background: {self.card}; border: 1px solid {self.line}; border-radius: 6px; }}
            QToolButton {{ padding: 3px 5px; }}
            QPushButton {{ padding: 4px 12px; }}
            QLineEdit, QPlainTextEdit {{ padding: 3px; }}
            ComboBox {{ padding: 4px 6px; }}
            ComboBox::drop-down {{ border: 0; width: 16px; }}
            QLineEdit QToolButton {{ border: 0; padding: 0; }}
            #toolbar QToolButton, #tools QToolButton {{ background: transparent;
                border-color: transparent; }}
            QToolButton:hover, QPushButton:hover, ComboBox:hover, QToolButton:checked,
            #toolbar QToolButton:hover, #toolbar QToolButton:checked,
            #tools QToolButton:hover, #tools QToolButton:checked {{
                background: {self.selection}; }}
            QToolButton:focus, QPushButton:focus, ComboBox:focus, QLineEdit:focus,
            QPlainTextEdit:focus, #toolbar QToolButton:focus, #tools QToolButton:focus {{
                border-color: {self.accent}; }}
            QPushButton:default:enabled {{ background: {self.accent}; color: {self.card};
                border-color: {self.accent}; }}
            QCheckBox::indicator:unchecked {{ width: 12px; height: 12px; background: {self.card};
                border: 1px solid {self.faint}; border-radius: 3px; }}
            QLineEdit[invalid="true"] {{ border-color: {self.warning}; }}
            #accent {{ color: {self.accent}; font-weight: 600; padding-right: 18px; }}
            #accent::menu-indicator {{ subcontrol-position: right center; right: 4px; }}
            #finding {{ border-color: transparent; background: {self.window}; padding: 0; }}
            #finding:disabled {{ background: transparent; }}
            #finding:checked, #finding:focus {{ border-color: {self.accent}; }}
            #finding:checked, #finding:hover {{ background: {self.selection}; }}

            QListView#worklist {{ border: 0; background: transparent; outline: 0; }}
            QProgressBar {{ background: {self.window}; border: 0; border-radius: 4px;
                text-align: center; }}
            QProgressBar::chunk {{ background: {self.accent}; border-radius: 4px; }}
            QScrollBar:vertical {{ background: transparent; width: 10px; }}
            QScrollBar::handle:vertical {{ background: {self.disabled}; border-radius: 3px;
                min-height: 28px; margin: 2px; }}
            QScrollBar::add-line:vertical, QScrollBar::sub-line:vertical {{ height: 0; }}
            QScrollBar::add-page:vertical, QScrollBar::sub-page:vertical {{ background: none; }}
            QSplitter::handle {{ background: transparent; }}
        """


LIGHT = Theme(
    window="#eef1f5",
    card="#ffffff",
    line="#d3dae3",
    text="#17212c",
    faint="#566373",
    disabled="#a3aeba",
    accent="#1565b8",
    selection="#d9e8f8",
    warning="#b01e35",
)
DARK = Theme(
    window="#14181e",
    card="#1e242c",
    line="#36404c",
    text="#e6ebf1",
    faint="#9eabb9",
    disabled="#5b6775",
    accent="#6cb2f7",
    selection="#263c54",
    warning="#ff8d9c",
)
