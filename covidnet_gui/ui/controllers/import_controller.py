"""Receives files, pasted images and recordings, and asks whose they are."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from PySide6.QtCore import QMimeData
from PySide6.QtGui import QImage
from PySide6.QtWidgets import QApplication, QWidget

from covidnet_gui.common import file_types
from covidnet_gui.common.errors import CovidnetError, create_save_error
from covidnet_gui.common.file_discovery import FilePair
from covidnet_gui.domain.visit import Visit
from covidnet_gui.messages.translation import _
from covidnet_gui.services.file_import import find_single_pair
from covidnet_gui.services.visit_import import IdentityAnswer, IdentityQuestion, Placement
from covidnet_gui.ui.controllers.context import WindowContext
from covidnet_gui.ui.descriptions import describe_patient, describe_visit
from covidnet_gui.ui.dialogs.messages import ask_question

PNG_QUALITY = 90  # light compression, which is quick


def get_local_paths(data: QMimeData) -> list[Path]:
    return [Path(url.toLocalFile()) for url in data.urls() if url.isLocalFile()]


class ImportController:
    def __init__(self, context: WindowContext, film_panel: QWidget) -> None:
        self._film_panel = film_panel
        self._context, self._importer = context, context.workspace.importer
        actions, chooser, signals = context.actions, context.chooser, context.signals
        actions.open_xray.triggered.connect(
            lambda: self._choose(lambda: chooser.choose_files(_("Open X-ray")))
        )
        actions.open_cough.triggered.connect(
            lambda: self._choose(
                lambda: chooser.choose_files(_("Open cough"), file_types.AUDIO_SUFFIXES)
            )
        )
        actions.open_directory.triggered.connect(self._choose_directory)
        actions.paste.triggered.connect(
            lambda: self.open_mime_data(QApplication.clipboard().mimeData())
        )
        actions.cancel_import.triggered.connect(lambda: context.workspace.import_queue.cancel())
        signals.identity_questioned.connect(
            lambda question: self._context.defer(partial(self._ask_identity, question))
        )
        signals.duplicate_found.connect(
            lambda _visit: context.toast.show_text(
                _("This film is already stored: here is its visit.")
            )
        )

    def open_paths(self, paths: Sequence[Path], visit: Visit | None = None) -> None:
        """`visit` is the one that was on screen when the user asked; by default, the open one."""
        context = self._context
        visit = visit or context.session.visit
        if not paths:
            return
        if not (pair := find_single_pair(paths)):
            context.workspace.import_queue.add(paths, context.actions.pair_by_name.isChecked())
        elif placement := self._ask_placement(visit):
            self._open_files(pair, visit, placement)

    def open_mime_data(self, data: QMimeData | None) -> None:
        """The work is deferred, since the source of a drag waits for this call to return."""
        visit = self._context.session.visit
        if data and (paths := get_local_paths(data)):
            self._context.defer(partial(self.open_paths, paths, visit))
        elif data and data.hasImage():
            self._context.defer(partial(self._open_image, QImage(data.imageData()), visit))
        else:
            self._context.show_error(_("The clipboard holds no image or file."))

    def open_recording(self, write_file: Callable[[Path], None], visit: Visit) -> None:
        """No question is asked: the user made the recording with `visit` on screen."""
        if path := self._write_temporary_file("recording.wav", write_file):
            if not (visit.is_blank or visit.is_from_today):
                # Unlike a dropped file, it cannot be a better copy of that day's cough.
                self._context.session.new_visit(visit.patient)
                visit = self._context.session.visit
            self._open_files((None, path), visit, Placement.THIS_PATIENT)

    def _open_files(self, pair: FilePair, visit: Visit, placement: Placement) -> None:
        self._film_panel.setFocus()  # a one-key shortcut must not be typed into the patient's id
        self._importer.open_files(pair, visit, placement)

    def _choose(self, choose_paths: Callable[[], list[Path]]) -> None:
        visit = self._context.session.visit
        self.open_paths(choose_paths(), visit)

    def _choose_directory(self) -> None:
        if directory := self._context.chooser.choose_directory(_("Open folder or CD")):
            self.open_paths([directory])

    def _open_image(self, image: QImage, visit: Visit) -> None:
        def write_file(path: Path) -> None:
            if not image.save(str(path), None, PNG_QUALITY):
                raise CovidnetError(_("The pasted image could not be read."))

        placement = self._ask_placement(visit)
        if placement and (path := self._write_temporary_file("pasted.png", write_file)):
            self._open_files((path, None), visit, placement)

    def _write_temporary_file(self, name: str, write_file: Callable[[Path], None]) -> Path | None:
        try:
            path = self._context.workspace.store.scratch.create_path(name)
            write_file(path)
        except CovidnetError as error:
            self._context.show_error(error)
        except OSError as error:
            self._context.show_error(create_save_error(name, error))
        else:
            return path
        return None

    def _ask_placement(self, visit: Visit) -> Placement | None:
        """Return None if the user cancels. Today's visit with no file yet needs no question."""
        if visit.is_blank or (visit.is_from_today and not visit.has_files):
            return Placement.THIS_PATIENT
        question = _(
            "On screen: {visit}\n\nIs the new file for this patient, or for a new patient?"
        )
        answer = ask_question(
            self._context.window,
            question.format(visit=describe_visit(visit)),
            _("This patient"),
            _("New patient"),
            default=1,
        )
        return None if answer is None else (Placement.THIS_PATIENT, Placement.NEW_PATIENT)[answer]

    def _ask_identity(self, question: IdentityQuestion) -> None:
        text = _(
            "The film names another patient.\n\nThe visit: {patient}\nThe film: {film_patient}"
        ).format(
            patient=describe_patient(question.patient),
            film_patient=describe_patient(question.film_patient),
        )
        index = ask_question(self._context.window, text, _("Same person"), _("Two people"))
        answers = IdentityAnswer.SAME_PATIENT, IdentityAnswer.OTHER_PATIENT
        self._importer.answer(question, IdentityAnswer.CANCEL if index is None else answers[index])
