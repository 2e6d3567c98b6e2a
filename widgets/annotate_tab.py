"""The Annotate tab: a photo to click on or the live picture, the photos so far, and their landmarks."""

from __future__ import annotations

from collections.abc import Sequence

from PySide6.QtCore import QSignalBlocker
from PySide6.QtWidgets import QCheckBox, QComboBox, QListWidget, QStackedWidget, QWidget

from widgets.controls import Button, Card, Lamp, Text, column, lay_out_tab, row
from widgets.film_strip import FilmStrip
from widgets.label_canvas import GuideCanvas, LabelCanvas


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

        self.sample, self.simulated = QComboBox(), QWidget()
        self.simulated.setLayout(row(Text("Simulated socket"), self.sample))
        self.sweep = Button("Sweep", "rotate-360", tip="The arm photographs the socket from far to near.")
        self.guide = Button("By hand", "hand-back-left-outline", tip="Drag the arm with the mouse.", checkable=True)
        self.import_folder = Button("Folder", "folder-open-outline", tip="Import photos, with LabelMe or COCO labels.")
        self.import_video = Button("Video", "filmstrip", tip="Import the frames of a video.")
        self.look = Button("Look at the socket", "eye-outline", tip="Move the arm until its camera sees the socket.")
        self.live = Button("Live picture", "video-outline")

        self.landmarks = QListWidget()
        self.landmarks.setFixedHeight(96)
        self.landmarks.setAccessibleName("Landmarks")
        self.hide_landmark = Button("Hidden", "eye-off-outline", tip="Something covers this landmark (H).")
        self.empty = Button("Empty", "image-off-outline", tip="This photo shows no connector (E).")
        self.new_instance = Button("Instance", "plus", tip="Label one more connector in this photo (N).")
        self.remove_instance = Button("Instance", "minus", tip="Remove the chosen instance (Delete).")
        self.undo = Button("", "undo", tip="Undo (Ctrl+Z)")
        self.redo = Button("", "redo", tip="Redo (Ctrl+Y)")
        self.names = Button("Names", "pencil-outline", tip="Add, rename or remove landmarks.")

        self.label_all = Button("Label all", "auto-fix", "primary", "Propose labels for the other photos (L).")
        self.accept = Button("Accept, and next", "check", tip="Accept the chosen photos, and show the next (Enter).")
        self.previous = Button("", "chevron-left", tip="Previous photo (A or Page Up)")
        self.following = Button("", "chevron-right", tip="Next photo (D or Page Down)")
        self.worst_first = QCheckBox("Worst first")
        self.remove = Button("", "delete-outline", tip="Remove the chosen photos.")
        self.export = Button("", "export-variant", tip="Export the photos with LabelMe or COCO labels.")
        self.next = Button("Go to Train", "arrow-right")

        hints = row(self.step, self.live, self.look, gap=14)
        hints.setStretch(0, 1)
        tools = self.worst_first, self.previous, self.following, self.remove, self.export, self.next
        photos = Card("", row(self.count, None, *tools), self.strip)
        photos.body.setContentsMargins(12, 8, 8, 4)
        main = column(self.pictures, hints, photos, gap=6)
        main.setStretch(0, 1)
        edits = row(self.undo, self.redo, self.names)
        edits.setStretch(2, 1)
        lay_out_tab(
            self,
            main,
            Card(
                "Photos",
                self.simulated,
                row(self.sweep, self.guide),
                row(self.import_folder, self.import_video),
            ),
            Card(
                "Landmarks",
                self.landmarks,
                row(self.hide_landmark, self.empty),
                row(self.new_instance, self.remove_instance),
                edits,
            ),
            Card("Proposals", self.label_all, self.accept),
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
