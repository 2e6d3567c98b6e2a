"""The Build tab."""

from __future__ import annotations

from PySide6.QtWidgets import QListWidget, QProgressBar, QStackedLayout, QWidget

from widgets.build.orbit_view import OrbitView
from widgets.build.symmetry_card import SymmetryCard
from widgets.common import GAP, Button, Card, Figures, Lamp, Text, column, lay_out_tab, row

_MEANINGS = {
    "Found in": "These photos were left out of the build, to test it",
    "Error": "The usual gap between the pose that was found and the one that the board gives",
    "Works at": "The distances from this camera at which the part can be found",
}


class BuildTab(QWidget):
    def __init__(self, *pages: QWidget) -> None:
        super().__init__()
        self.part_view, self.camera_view = OrbitView(""), OrbitView("Where the photos were taken")
        self.part_view.set_caption("Drag to turn. Drag a dot to move that face of the box.")

        self.state, self.refusal = Text(role="note"), Lamp(wrap=True)
        self.build = Button(
            "Build", "cube-scan", "primary", "Work out the part's shape and look from its photos", keys="F5"
        )
        self.cancel = Button("Cancel", "close", tip="The last build stays as it is")
        self.bar = QProgressBar(maximum=1000, textVisible=False)

        self.headline, self.findings, self.advice = Lamp(large=True), Figures(_MEANINGS), Text()
        self.watch = Button("Watch it live", "eye-outline", tip="See it being found and followed, in the Live tab")
        self.needs = Lamp(wrap=True)
        self.train = Button("Train the detector", "school-outline", "primary", "Go on in the Train tab")
        self.verdict = Card("Verdict", self.headline, self.findings, self.needs, self.train, self.advice, self.watch)

        self.box_size = Figures()
        self.edit_frame = Button("Origin and grasps…", "axis-arrow", tip="Set them by clicking in the photos")
        self.undo = Button("Undo", "undo", tip="Take back the last drag of the box, or Start again", keys="Ctrl+Z")
        self.propose = Button("Start again", "restore", tip="Go back to the box and origin that the build proposed")
        self.export = Button("", "export", tip="Save its surface as an STL mesh")
        self.frame = Card(
            "Box and origin", self.box_size, row(self.edit_frame, self.export), row(self.undo, self.propose)
        )

        self.photos_used, self.set_aside = Text(), QListWidget()
        self.set_aside.setWordWrap(True)
        self.set_aside.setSelectionMode(QListWidget.SelectionMode.NoSelection)
        self.outlines = Button("Check the outlines…", "vector-polygon", tip="Correct them with a few clicks")
        self.symmetry = SymmetryCard()
        photos = Card("Photos", self.photos_used, self.set_aside, self.outlines)
        below = QWidget()
        below.setFixedHeight(230)
        below.setLayout(strip := row(self.camera_view, photos, self.symmetry, gap=GAP))
        for place in range(strip.count()):
            strip.setStretch(place, 1)
        main = column(self.part_view, below)
        self.overview, work = QWidget(), Card("Build", self.state, self.refusal, self.bar, self.build, self.cancel)
        lay_out_tab(self.overview, main, work, self.verdict, self.frame)
        self.pages = QStackedLayout(self)
        for page in self.overview, *pages:
            self.pages.addWidget(page)
