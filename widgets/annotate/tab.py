"""The Annotate tab: a photo to click on or the live picture, the photos so far, and their landmarks."""

from __future__ import annotations

from collections.abc import Sequence

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import QCheckBox, QComboBox, QListWidget, QSizePolicy, QStackedWidget, QWidget

from widgets.annotate.label_canvas import GuideCanvas, LabelCanvas
from widgets.common.controls import Button, Card, Lamp, Text, column, lay_out_tab, row, stretched, tipped
from widgets.common.film_strip import FilmStrip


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

        self.advice = Text()
        self.advice.setMinimumHeight(80)  # so that the button stays under the mouse from step to step
        self.advice.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.next = Button("", "arrow-right", "primary", "Take the step that is described above", keys="Ctrl+Return")

        self.sample, self.simulated = tipped(QComboBox(), "Which socket the simulated cell is fitted with"), QWidget()
        self.simulated.setLayout(row(Text("Simulated socket"), self.sample))
        self.sweep = Button("Sweep", "rotate-360", tip="The arm photographs the socket from far to near")
        self.guide = Button(
            "By hand", "hand-back-left-outline", tip="Drag the arm round the socket with the mouse", checkable=True
        )
        self.import_folder = Button(
            "Folder", "folder-open-outline", tip="Import photos, with any LabelMe or COCO labels", keys="Ctrl+O"
        )
        self.import_video = Button("Video", "filmstrip", tip="Import the frames of a video")
        self.look = Button("Look at the socket", "eye-outline", tip="Move the arm until its camera sees the socket")
        self.live = Button("Live picture", "video-outline", tip="Show what the camera sees now")

        self.landmarks = tipped(QListWidget(), "The next click sets the marked one. Positions are in pixels.")
        self.landmarks.setFixedHeight(72)
        self.landmarks.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Fixed)
        self.landmarks.setAccessibleName("Landmarks")
        self.hide_landmark = Button("Hidden", "eye-off-outline", tip="This landmark cannot be seen here", keys="H")
        self.empty = Button("No socket", "image-off-outline", tip="This photo shows no such socket", keys="E")
        self.new_instance = Button("Socket", "plus", tip="Label one more such socket in this photo", keys="N")
        self.remove_instance = Button("Socket", "minus", tip="Take the chosen socket's labels away (Delete)")
        self.label_all = Button("Label all", "auto-fix", tip="Propose labels for the other photos", keys="L")
        self.accept = Button("Accept", "check", tip="Accept the chosen photos, and show the next", keys="Return")
        self.undo = Button("", "undo", tip="Undo", keys="Ctrl+Z")
        self.redo = Button("", "redo", tip="Redo", keys="Ctrl+Y")
        self.names = Button("Names", "pencil-outline", tip="Add, rename or remove landmarks")

        self.previous = Button("", "chevron-left", tip="Previous photo", keys="A")
        self.following = Button("", "chevron-right", tip="Next photo", keys="D")
        self.worst_first = tipped(QCheckBox("Worst first"), "Put the photos that most need a look first")
        self.remove = Button("", "trash-can-outline", tip="Remove the chosen photos")
        self.export = Button("", "export-variant", tip="Export the photos with LabelMe or COCO labels", keys="Ctrl+E")

        tools = self.worst_first, self.previous, self.following, self.remove, self.export
        photos = Card("", row(self.count, None, *tools), self.strip)
        photos.body.setContentsMargins(12, 8, 8, 4)
        hints = stretched(row(self.step, self.live, self.look, gap=14), 1)
        lay_out_tab(
            self,
            stretched(column(self.pictures, hints, photos, gap=6), 1),
            Card("Next step", self.advice, self.next),
            Card("Photos", self.simulated, row(self.sweep, self.guide), row(self.import_folder, self.import_video)),
            Card(
                "Landmarks",
                self.landmarks,
                row(self.hide_landmark, self.empty),
                row(self.new_instance, self.remove_instance),
                row(self.label_all, self.accept),
                stretched(row(self.undo, self.redo, self.names), 0, 0, 1),
            ),
        )

    def show_landmarks(self, lines: Sequence[str], chosen: int) -> None:
        with QSignalBlocker(self.landmarks):
            self.landmarks.clear()
            self.landmarks.addItems(lines)
            self.landmarks.setCurrentRow(chosen)

    def show_live(self, live: bool) -> None:
        self.pictures.setCurrentWidget(self.live_canvas if live else self.canvas)
        self.look.setVisible(live)
        self.live.setVisible(not live)
