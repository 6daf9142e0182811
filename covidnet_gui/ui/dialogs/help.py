"""The clinician's guide and the About box."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QMessageBox, QTextBrowser, QWidget

from covidnet_gui import __version__
from covidnet_gui.common import resources
from covidnet_gui.messages.translation import SOURCE_LANGUAGE, _, get_language
from covidnet_gui.messages.verdict import DISCLAIMER, TERMS
from covidnet_gui.ui.dialogs.messages import show_message
from covidnet_gui.ui.widgets.factories import create_column, set_accessible_name


def show_guide(parent: QWidget) -> None:
    dialog = QDialog(parent)
    dialog.setWindowTitle(_("Clinician's guide"))
    page = set_accessible_name(dialog.windowTitle(), QTextBrowser(openLinks=False))
    page.document().setDocumentMargin(18)
    page.setMarkdown(resources.get_guide_path().read_text(encoding="utf-8"))
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    dialog.setLayout(create_column(page))
    dialog.resize(780, min(620, parent.height() - 40))
    dialog.show()


def show_about(parent: QWidget) -> None:
    paragraphs = [
        f"COVIDNet {__version__}",
        _(DISCLAIMER),
        _(TERMS),
        _(
            "The makers of the models' data are credited in TERMS.md, beside the models. The "
            "source code is under the MIT licence. The installers hold GPL and LGPL libraries, "
            "listed in NOTICES.txt."
        ),
    ]
    if get_language() != SOURCE_LANGUAGE:
        paragraphs.append(_("This text was translated from English by a language model."))
    show_message(parent, "\n\n".join(paragraphs), QMessageBox.Icon.NoIcon)
