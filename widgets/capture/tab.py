"""The Capture tab: the picture, what is wrong with it, the views covered, and the photos so far."""

from __future__ import annotations

from collections.abc import Collection, Sequence

from PySide6.QtWidgets import QButtonGroup, QCheckBox, QComboBox, QWidget

from core.reconstruction import REMEDIES, Flag
from widgets.capture.dome import DomeView
from widgets.common import Button, Card, Lamp, Level, Text, column, lay_out_tab, row, tipped
from widgets.common.canvas import ImageCanvas
from widgets.common.film_strip import FilmStrip

WHEN_CLEAR = {Flag.MARKERS: "Markers in sight", Flag.BLUR: "Sharp", Flag.GLARE: "No glare"}


class CaptureTab(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.canvas, self.dome = ImageCanvas("Waiting for the camera"), DomeView()
        self.strip = FilmStrip(
            "The part's photos appear here. You can also drop photos, a folder of them, or a CAD model."
        )
        self.lamps = {flag: Lamp() for flag in Flag}
        self.remedy, self.covered, self.board = Text(role="note"), Text(), Text(role="note")
        self.count = Text(role="heading")

        self.take = Button("Take photo", "camera", tip="Keep the live picture", keys="Ctrl+T")
        self.automatic = tipped(QCheckBox("Automatic"), "Take a photo whenever the view is new, still and clear")
        self.sweep = Button("Go round the part", "rotate-360", "primary", "The arm photographs every open view.")
        self.import_folder = Button(
            "Import photos…", "folder-open-outline", tip="Choose a folder of photos, or drop it here", keys="Ctrl+O"
        )
        self.import_cad = Button(
            "CAD model…", "cube-outline", tip="Teach from STEP, STL, OBJ, PLY or glTF, or drop it here"
        )
        self.remove_cad = Button("", "cube-off-outline", tip="Remove the CAD model, and build from the photos alone")
        self.first_side = Button("First side", tip="The part as it first lay on the board", checkable=True)
        self.turned_side = Button("Turned over", checkable=True, tip="Turn the part over, then photograph it again.")
        self.sides = QButtonGroup(self)
        for number, button in enumerate((self.first_side, self.turned_side)):
            self.sides.addButton(button, number)
        self.first_side.setChecked(True)
        self.sample = tipped(QComboBox(), "What lies on the simulated board")
        self._simulated = QWidget()
        self._simulated.setLayout(row(Text("Simulated part"), self.sample))

        self.look = Button("Look at the board", "eye-outline", tip="Move the arm until its camera sees the board.")
        self.live = Button("Live picture", "video-outline", tip="Go back from this photo to the camera")
        self.remove = Button("Remove", "delete-outline", tip="Remove the chosen photos (Del)")
        self.remove_all = Button("Remove all", "delete-sweep-outline", tip="Remove the photos of both sides")
        self.next = Button("Build", "cube-scan", tip="Make the part's model from these photos", keys="F5")
        self.choose_board = Button("Change…", "checkerboard", tip="Say which board the part stands on, and its sizes")
        self.measure_board = Button("Measure the print…", "ruler", "primary", "Confirm its size with a rule, once")
        self.print_board = Button("Print…", "printer-outline", tip="Save a PDF at true size, with its board file.")

        flags = row(*self.lamps.values(), self.remedy, self.live, self.look, gap=14)
        flags.setStretch(len(Flag), 1)
        photos = Card("", row(self.count, None, self.remove, self.remove_all, self.next), self.strip)
        photos.body.setContentsMargins(12, 8, 8, 4)
        main = column(self.canvas, flags, photos, gap=6)
        main.setStretch(0, 1)
        lay_out_tab(
            self,
            main,
            Card(
                "Photos",
                self._simulated,
                row(self.first_side, self.turned_side),
                self.sweep,
                row(self.take, self.automatic, gap=10),
                self.import_folder,
                row(self.import_cad, self.remove_cad),
            ),
            Card("Views", self.dome, self.covered),
            Card("Board", self.board, self.measure_board, row(self.choose_board, self.print_board)),
        )
        self.show_flags(None)

    def show_samples(self, names: Sequence[str], chosen: str) -> None:
        """Those of a simulated cell. A real one has none."""
        self._simulated.setVisible(bool(names))
        self.sample.clear()
        for name in names:
            self.sample.addItem(name.title(), name)
        self.sample.setCurrentIndex(max(self.sample.findData(chosen), 0))

    def show_flags(self, flags: Collection[Flag] | None, note: str = "") -> None:
        """None where there is nothing to judge."""
        for flag, lamp in self.lamps.items():
            if flags is not None and flag in flags:
                lamp.set(Level.WARNING, flag.value, REMEDIES[flag])
            elif flags is None or (flag is Flag.BLUR and Flag.MARKERS in flags):  # blur is judged on the markers
                lamp.set(Level.OFF, flag.name.capitalize())
            else:
                lamp.set(Level.GOOD, WHEN_CLEAR[flag])
        self.remedy.setText(note or next((REMEDIES[flag] for flag in flags or ()), ""))
