"""Questions to the technician. None is modal, because a modal dialog would lock the Stop button away."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from pathlib import Path

from PySide6.QtCore import QDir, QStandardPaths, Qt, QUrl
from PySide6.QtWidgets import QDialog, QFileDialog, QLineEdit, QMessageBox, QPlainTextEdit, QToolButton, QWidget

from core.errors import PegwrightError
from widgets.common import Button, Lamp, Level, Text, column, row, tipped
from widgets.common.theme import icon

_Place = QStandardPaths.StandardLocation
_USUAL_PLACES = [
    QStandardPaths.writableLocation(place)
    for place in (_Place.HomeLocation, _Place.DesktopLocation, _Place.DocumentsLocation, _Place.PicturesLocation)
]
_TOOL_ICONS = {  # Qt's own are black, even in the dark
    "backButton": "arrow-left",
    "forwardButton": "arrow-right",
    "toParentButton": "arrow-up",
    "newFolderButton": "folder-plus-outline",
    "listModeButton": "view-grid-outline",
    "detailModeButton": "view-list-outline",
}
PENDING = object()  # what a question's `then` gives if it will `settle` it later


class Question(QDialog):
    """Stays open, with the reason, when the answer is refused."""

    def __init__(self, parent: QWidget, title: str, body: QWidget, yes: Button, then: Callable[[], object]) -> None:
        super().__init__(parent)
        self.yes, self.no, self.refusal = yes, Button("Cancel", tip="Close this, and change nothing"), Lamp(wrap=True)
        self._then = then
        tipped(yes, "Go ahead")
        self.setWindowTitle(title)
        self.setMinimumWidth(400)
        self.refusal.hide()
        layout = column(Text(title, "figure"), body, self.refusal, row(None, self.no, yes), gap=12)
        layout.setContentsMargins(18, 16, 18, 16)
        self.setLayout(layout)
        yes.clicked.connect(self._answer)
        self.no.clicked.connect(self.reject)

    def settle(self, error: PegwrightError | None) -> None:
        if error:
            self.yes.block("")
            self.refusal.set(Level.BAD, error.numbered)
            self.refusal.show()
            self.resize(self.width(), max(self.height(), self.heightForWidth(self.width())))  # Qt would cut it off
        else:
            self.accept()

    def _answer(self) -> None:
        try:
            if self._then() is PENDING:
                self.yes.block("One moment.")
            else:
                self.settle(None)
        except PegwrightError as error:
            self.settle(error)


def ask(parent: QWidget, title: str, form: QWidget, verb: str, then: Callable[[], object]) -> Question:
    question = Question(parent, title, form, Button(verb, kind="primary"), then)
    question.setMinimumWidth(max(question.minimumWidth(), question.minimumSizeHint().width()))
    _show(question)
    return question


def tell(parent: QWidget, title: str, lines: Sequence[str]) -> None:
    """For more than a message holds."""
    page = QPlainTextEdit("\n".join(lines), readOnly=True)
    page.setMinimumSize(640, 240)
    inform(parent, title, page)


def inform(parent: QWidget, title: str, page: QWidget) -> None:
    question = ask(parent, title, page, "Close", lambda: None)
    question.no.hide()
    tipped(question.yes, "Go back to the window")


def confirm(parent: QWidget, title: str, consequence: str, verb: str, then: Callable[[], object]) -> None:
    """Before something that cannot be undone."""
    _show(Question(parent, title, Text(consequence), Button(verb, kind="danger"), then))


def ask_name(parent: QWidget, title: str, name: str, verb: str, then: Callable[[str], object]) -> None:
    field = tipped(QLineEdit(name), "Type over it, and press Enter")
    field.selectAll()
    question = Question(parent, title, field, Button(verb, kind="primary"), lambda: then(field.text()))
    question.yes.setDefault(True)
    _show(question)
    field.setFocus()


def choose_folder(parent: QWidget, title: str, then: Callable[[Path], object]) -> None:
    dialog = _file_dialog(parent, title, "", then)
    dialog.setFileMode(QFileDialog.FileMode.Directory)
    _show(dialog)


def choose_file(parent: QWidget, title: str, kinds: str, then: Callable[[Path], object]) -> None:
    """`kinds` is a filter of Qt's, such as `Boards (*.json)`."""
    dialog = _file_dialog(parent, title, kinds, then)
    dialog.setFileMode(QFileDialog.FileMode.ExistingFile)
    _show(dialog)


def choose_save(parent: QWidget, title: str, suggested: str, then: Callable[[Path], object]) -> None:
    """The suffix of the suggested name is the kind of file."""

    def save(path: Path) -> None:
        if path.exists():
            confirm(parent, "Replace this file?", f"{path} is already there.", "Replace", lambda: then(path))
        else:
            then(path)

    suffix = Path(suggested).suffix
    dialog = _file_dialog(parent, title, f"{suffix[1:].upper()} files (*{suffix})", save)
    dialog.setOption(QFileDialog.Option.DontConfirmOverwrite)  # Qt's own question is modal
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    dialog.setDefaultSuffix(suffix)
    dialog.selectFile(suggested)
    _show(dialog)


def refuse_start(reason: str) -> None:
    """For when there is no window to hold a message. Whoever started from an icon sees no terminal."""
    box = QMessageBox(QMessageBox.Icon.Critical, "Pegwright cannot start", reason)
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.exec()


def _file_dialog(parent: QWidget, title: str, kinds: str, then: Callable[[Path], object]) -> QFileDialog:
    def take() -> None:
        path = Path(dialog.selectedFiles()[0])
        window.setProperty("last_folder", str(path.parent))
        then(path)

    window = parent.window()
    dialog = QFileDialog(parent, title, window.property("last_folder") or QDir.homePath(), kinds)
    dialog.setOption(QFileDialog.Option.DontUseNativeDialog)  # Windows' own disables the window behind it
    dialog.setViewMode(QFileDialog.ViewMode.List)
    marked, usual = dialog.sidebarUrls(), (QUrl.fromLocalFile(place) for place in _USUAL_PLACES if QDir(place).exists())
    dialog.setSidebarUrls([*marked, *(place for place in usual if place not in marked)])
    for button in dialog.findChildren(QToolButton):
        if name := _TOOL_ICONS.get(button.objectName()):
            button.setIcon(icon(name))
    dialog.resize(820, 500)
    dialog.accepted.connect(take)
    return dialog


def _show(dialog: QDialog) -> None:
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    dialog.show()
