"""The Annotate tab. It shows only the buttons for the picture in sight: a photo to click on, or the live one."""

from __future__ import annotations

from collections.abc import Sequence

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QCheckBox, QComboBox, QListWidget, QMenu, QSizePolicy, QStackedWidget, QWidget

from widgets.annotate.label_canvas import GuideCanvas, LabelCanvas
from widgets.common import Button, Card, Lamp, Text, column, lay_out_tab, plain_tip, row, shortcut, stretched, tipped
from widgets.common.film_strip import FilmStrip
from widgets.common.theme import icon


class MenuItem(QAction):
    """Like a `Button`, it can only be disabled with a reason."""

    def __init__(self, tab: QWidget, text: str, icon_name: str, tip: str, keys: str = "") -> None:
        super().__init__(icon(icon_name), f"{text}\t{QKeySequence(keys).toString()}" if keys else text, tab)
        self._tip, self.why_not = tip, ""
        self.block("")
        if keys:
            shortcut(keys, tab, text, self.trigger)

    def block(self, why_not: str) -> None:
        self.why_not = why_not
        self.setEnabled(not why_not)
        self.setToolTip(plain_tip(why_not or self._tip))


class AnnotateTab(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.canvas, self.live_canvas = LabelCanvas("Loading the photo"), GuideCanvas("Waiting for the camera")
        self.pictures, self.strip = QStackedWidget(), FilmStrip()
        self.pictures.addWidget(self.live_canvas)
        self.pictures.addWidget(self.canvas)
        self.step, self.count = Lamp(), Text(role="heading")
        self.step.label.setWordWrap(True)
        self.step.setFixedHeight(36)  # two lines, so that the photo does not jump between clicks
        self.worst_first = tipped(QCheckBox("Worst first"), "Put the photos that most need a look first")
        self.live = Button("Add photos", "camera-plus-outline", tip="Show the live picture, to take or import more")
        self.more = Button("More", "dots-horizontal", tip="What is needed less often")
        self.more.setMenu(self._menu())

        self.advice = Text()
        self.advice.setMinimumHeight(80)  # so that the button stays under the mouse from step to step
        self.advice.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.next = Button("", "arrow-right", "primary", "Take the step that is described above", keys="Ctrl+Return")

        photos = Card("", row(self.count, None, self.worst_first, self.live, self.more), self.strip)
        photos.body.setContentsMargins(12, 8, 8, 4)
        self._adding, self._labelling = self._adding_card(), self._labelling_card()
        main = stretched(column(self.pictures, self.step, photos, gap=6), 1)
        lay_out_tab(self, main, Card("Next step", self.advice, self.next), self._adding, self._labelling)

    def show_landmarks(self, lines: Sequence[str], chosen: int) -> None:
        with QSignalBlocker(self.landmarks):
            self.landmarks.clear()
            self.landmarks.addItems(lines)
            self.landmarks.setCurrentRow(chosen)

    def show_live(self, live: bool) -> None:
        self.pictures.setCurrentWidget(self.live_canvas if live else self.canvas)
        self._adding.setVisible(live)
        for widget in (self._labelling, self.live, self.worst_first):
            widget.setVisible(not live)

    def _adding_card(self) -> Card:
        self.sample, self.simulated = tipped(QComboBox(), "Which socket the simulated cell is fitted with"), QWidget()
        self.simulated.setLayout(row(Text("Simulated socket"), self.sample))
        self.look = Button("Look at the socket", "eye-outline", tip="Move the arm until its camera sees the socket")
        self.sweep = Button("Sweep", "rotate-360", tip="The arm photographs the socket from far to near")
        self.guide = Button(
            "By hand", "hand-back-left-outline", tip="Drag the arm round the socket with the mouse", checkable=True
        )
        self.import_folder = Button(
            "Folder", "folder-open-outline", tip="Import photos, with any labels", keys="Ctrl+O"
        )
        self.import_video = Button("Video", "filmstrip", tip="Import the best frames of a video")
        files = row(self.import_folder, self.import_video)
        return Card("Add photos", self.simulated, self.look, row(self.sweep, self.guide), files)

    def _labelling_card(self) -> Card:
        self.landmarks = tipped(QListWidget(), "The next click sets the marked one. Positions are in pixels.")
        self.landmarks.setFixedHeight(96)
        self.landmarks.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Fixed)
        self.landmarks.setAccessibleName("Landmarks")
        self.hide_landmark = Button("Hidden", "eye-off-outline", tip="This landmark cannot be seen here", keys="H")
        self.empty = Button("No socket", "image-off-outline", tip="This photo shows no such socket", keys="E")
        self.undo = Button("Undo", "undo", tip="Take back the last change", keys="Ctrl+Z")
        return Card("Landmarks in this photo", self.landmarks, row(self.hide_landmark, self.empty), self.undo)

    def _menu(self) -> QMenu:
        self.new_instance = MenuItem(self, "Label another socket", "plus", "One more such socket in this photo", "N")
        self.remove_instance = MenuItem(self, "Remove this socket's labels", "minus", "The Delete key does it too")
        self.redo = MenuItem(self, "Redo", "redo", "Make the change that was taken back", "Ctrl+Y")
        self.accept = MenuItem(self, "Accept the chosen photos", "check", "And show the next", "Return")
        self.label_all = MenuItem(self, "Label all", "auto-fix", "Propose labels for the other photos", "L")
        self.names = MenuItem(self, "Name the landmarks…", "pencil-outline", "Add, rename or remove landmarks")
        self.remove = MenuItem(self, "Remove the chosen photos…", "trash-can-outline", "With their labels")
        self.export = MenuItem(self, "Export…", "export-variant", "The photos, with LabelMe or COCO labels", "Ctrl+E")
        menu = QMenu(self)
        menu.setToolTipsVisible(True)
        for group in (
            [self.new_instance, self.remove_instance, self.redo],
            [self.accept, self.label_all],
            [self.names, self.remove, self.export],
        ):
            menu.addActions(group)
            menu.addSeparator()
        return menu
