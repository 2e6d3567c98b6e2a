import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication, QFileDialog, QLineEdit, QListView

from app.ui.shell.main_window import TICK_MS
from tests.window.dragging import drop
from widgets.common.dialogs import Question


class Technician:
    """Works the window with mouse and keyboard."""

    def __init__(self, qtbot, until, window):
        self.qtbot, self.wait, self.window = qtbot, until, window

    def wait_for_tasks(self):
        self.wait(lambda: not self.window.bench.tasks.running)

    def wait_for_a_tick(self):
        """Timers fire in the order in which they are due, however late."""
        self.qtbot.wait(2 * TICK_MS)

    def click(self, button):
        self.wait(lambda: button.isVisible() and button.isEnabled())
        self.qtbot.mouseClick(button, Qt.MouseButton.LeftButton)
        QApplication.sendPostedEvents(self.window.bench)  # it hears of a change at the next turn of the event loop

    def open_tab(self, kind):
        tabs = self.window.tabs
        place = [tabs.tabText(number) for number in range(tabs.count())].index(kind.title)
        self.qtbot.mouseClick(tabs, Qt.MouseButton.LeftButton, pos=tabs.tabRect(place).center())
        return self.window.presenter(kind).tab

    def pick(self, box, text):
        box.setCurrentIndex(box.findText(text))
        box.activated.emit(box.currentIndex())

    def dialog(self, kind=Question):
        (dialog,) = (dialog for dialog in self.window.findChildren(kind) if dialog.isVisible())
        assert not dialog.isModal()
        return dialog

    def answer(self, text=None):
        question = self.dialog()
        if text is not None:
            self.qtbot.keyClicks(question.findChild(QLineEdit), text)
        self.click(question.yes)
        return question

    def choose(self, path):
        dialog = self.dialog(QFileDialog)
        dialog.findChild(QListView, "listView").clearSelection()  # as typing would
        dialog.findChild(QLineEdit, "fileNameEdit").setText(str(path))
        dialog.accept()

    def drop(self, widget, *paths):
        """Whether it took them."""
        taken = drop(widget, *paths) is Qt.DropAction.CopyAction
        QApplication.processEvents()
        return taken

    @property
    def message(self):
        return self.window.banner.lamp.label.text() if self.window.banner.isVisible() else ""


@pytest.fixture
def user(technician, window):
    return technician(window)


@pytest.fixture
def technician(qtbot, until):
    """For a window that the test opens itself."""
    return lambda window: Technician(qtbot, until, window)
