"""Drives the real window with key, mouse, wheel and drop events."""

import time
from contextlib import contextmanager
from pathlib import Path

from PySide6.QtCore import QMimeData, QPoint, QPointF, Qt, QTimer, QUrl
from PySide6.QtGui import QDragEnterEvent, QDropEvent, QKeySequence
from PySide6.QtTest import QTest
from PySide6.QtWidgets import (
    QAbstractButton,
    QApplication,
    QFileDialog,
    QLineEdit,
    QMenu,
    QMessageBox,
)

from covidnet_gui.services.analyzer import Analyzer
from covidnet_gui.ui.app import WindowManager
from covidnet_gui.ui.worklist.model import VisitItem

TIMEOUT_SECONDS = 90
WHEEL_NOTCH = 120
LEFT_BUTTON, NO_MODIFIER = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier


def click_button(dialog, text):
    buttons = dialog.findChildren(QAbstractButton)
    (button,) = (button for button in buttons if button.text().replace("&", "") == text)
    assert button.isEnabled()
    button.click()


def find_field(dialog, accessible_name):
    fields = dialog.findChildren(QLineEdit)
    return next(field for field in fields if field.accessibleName() == accessible_name)


class MainWindowDriver:
    """Each input method takes `answers`, one for each dialog that it is expected to open.

    An answer is a button's text, a path for a file dialog, or a function of the dialog.
    Message boxes are dismissed, and their texts are appended to `messages`.
    """

    def __init__(self, data_directory, analyzer=None, language="en"):
        self.messages, self.questions = [], []
        self._answers, self._errors, self._handled_dialogs = [], [], []
        self._dialog_timer = QTimer(interval=5)
        self._dialog_timer.timeout.connect(self._poll_dialogs)
        self._dialog_timer.start()
        self.manager = WindowManager(data_directory, analyzer or Analyzer(None, None), language)
        self.workspace = self.manager.services.workspace
        self.manager.start_services()
        self.resize(1366, 700)

    @property
    def window(self):
        return self.manager.window

    @property
    def actions(self):
        return self.window.menu_actions

    @property
    def panel(self):
        return self.window.visit_panel

    @property
    def visit(self):
        return self.workspace.session.visit

    @property
    def headline(self):
        return self.window.banner.headline.text()

    @property
    def rows(self):
        items = self.window.worklist.model.items
        return [item.text for item in items if isinstance(item, VisitItem)]

    def resize(self, width, height):
        self.window.showNormal()
        self.window.resize(width, height)
        self.wait_until_idle()

    def drop(self, *paths, answers=(), wait=True):
        data = QMimeData()
        data.setUrls([QUrl.fromLocalFile(path) for path in paths])
        drop_actions = Qt.DropAction.CopyAction | Qt.DropAction.MoveAction
        with self.expect_dialogs(answers, wait):
            for event_type in (QDragEnterEvent, QDropEvent):
                event = event_type(QPointF(600, 300), drop_actions, data, LEFT_BUTTON, NO_MODIFIER)
                QApplication.sendEvent(self.window, event)
                assert event.isAccepted() and event.dropAction() == Qt.DropAction.CopyAction

    def press(self, keys, answers=(), wait=True):
        """Send `keys`, such as "Ctrl+G", to the open menu or the focused widget."""
        self._activate_window()
        target = QApplication.activePopupWidget() or self.window.focusWidget() or self.window
        with self.expect_dialogs(answers, wait):
            QTest.keySequence(target, QKeySequence(keys))

    def type_text(self, field, text, wait=True):
        if not field.hasFocus():
            self.click(field, wait=False)
        with self.expect_dialogs((), wait):
            QTest.keyClicks(self.window.focusWidget(), text)

    def replace_text(self, field, text):
        """Select the whole text, type `text` over it, and leave the field with Tab."""
        self.click(field)
        self.press("Ctrl+A")
        if text:
            self.type_text(field, text)
        else:
            self.press("Del")
        self.press("Tab")

    def click(self, widget, point=None, answers=(), wait=True):
        self._activate_window()
        position = self._locate(widget, point)
        with self.expect_dialogs(answers, wait):
            QTest.mouseClick(self.window.windowHandle(), LEFT_BUTTON, NO_MODIFIER, position)

    def turn_wheel(self, widget, notch_count, point=None):
        position = QPointF(self._locate(widget, point))
        for _ in range(abs(notch_count)):
            delta = QPoint(0, WHEEL_NOTCH if notch_count > 0 else -WHEEL_NOTCH)
            QTest.wheelEvent(self.window.windowHandle(), position, delta)
        self.wait_until_idle()

    def click_menu_item(self, action, answers=()):
        """Open the menu that holds `action`, unless it is open, and click the item."""
        assert action.isEnabled()
        menu = next(owner for owner in action.associatedObjects() if isinstance(owner, QMenu))
        if not menu.isVisible():
            menu.popup(self.window.geometry().center())
        with self.expect_dialogs(answers):
            menu.setActiveAction(action)
            QTest.mouseClick(menu, LEFT_BUTTON, NO_MODIFIER, menu.actionGeometry(action).center())
        menu.close()

    def select_row(self, text, wait=True):
        """Click the only row of the worklist that contains `text`."""
        worklist = self.window.worklist
        items = worklist.model.items
        (key,) = (item.key for item in items if isinstance(item, VisitItem) and text in item.text)
        index = worklist.model.find_index(key)
        worklist.view.scrollTo(index)
        self.click(worklist.view.viewport(), worklist.view.visualRect(index).center(), wait=wait)

    def close(self, answers=()):
        """Return True if the window closed."""
        with self.expect_dialogs(answers, wait=False):
            is_closed = self.window.close()
        if is_closed:
            self._dialog_timer.stop()
        return is_closed

    def dispose(self):
        """Destroy the window without a question, whatever state a test left it in."""
        self._dialog_timer.stop()
        if self.window.isVisible():
            self.window.detach()
            self.manager.services.close()
            self.window.close()
        self.window.deleteLater()

    @contextmanager
    def expect_dialogs(self, answers, wait=True):
        self._answers += answers
        yield
        self.wait_until(lambda: not self._answers)
        if wait:
            self.wait_until_idle()

    def wait_until(self, predicate):
        deadline = time.monotonic() + TIMEOUT_SECONDS
        while True:
            QApplication.processEvents()
            if self._errors:
                raise self._errors.pop()
            if predicate():
                return
            assert time.monotonic() < deadline, f"Timed out; unused answers: {self._answers}"
            time.sleep(0.002)

    def wait_until_idle(self):
        runner = self.manager.services.runner
        for _ in range(3):  # a deferred call may submit more work
            self.wait_until(lambda: runner.is_idle and not self.workspace.import_queue.is_running)
        self.wait_until(lambda: not self._handled_dialogs and not QApplication.activeModalWidget())

    def _activate_window(self):
        if not self.window.isActiveWindow():
            self.window.activateWindow()
            self.wait_until(self.window.isActiveWindow)

    def _locate(self, widget, point):
        assert widget.isVisible()
        if self.panel.isAncestorOf(widget):
            self.panel.ensureWidgetVisible(widget)
        return widget.mapTo(self.window, point or widget.rect().center())

    def _poll_dialogs(self):
        dialog = QApplication.activeModalWidget()
        if dialog is None or dialog in self._handled_dialogs:
            return
        if dialog.parent() not in (self.window, *self._handled_dialogs):
            return  # it belongs to another driver's window
        self._handled_dialogs.append(dialog)
        # A separate timer, since this one cannot fire again while an answer opens a dialog.
        QTimer.singleShot(0, lambda: self._answer_dialog(dialog))

    def _answer_dialog(self, dialog):
        try:
            if isinstance(dialog, QMessageBox) and len(dialog.buttons()) == 1:
                self.messages.append(dialog.text())
                dialog.close()
                return
            self.questions.append(dialog.text() if isinstance(dialog, QMessageBox) else "")
            assert self._answers, f"Unexpected dialog: {dialog.windowTitle()} {self.questions[-1]}"
            answer = self._answers.pop(0)
            if isinstance(dialog, QFileDialog) and isinstance(answer, Path):
                dialog.findChild(QLineEdit, "fileNameEdit").setText(str(answer))
                dialog.accept()
            elif callable(answer):
                answer(dialog)
            else:
                click_button(dialog, answer)
            assert not dialog.isVisible(), "The answer left its dialog open."
        except Exception as error:
            self._errors.append(error)
            dialog.reject()
        finally:
            self._handled_dialogs.remove(dialog)
