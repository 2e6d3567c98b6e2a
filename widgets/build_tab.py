"""The Build tab."""

from __future__ import annotations

from PySide6.QtWidgets import QListWidget, QProgressBar, QStackedLayout, QWidget

from widgets.controls import GAP, Button, Card, Figures, Lamp, Text, column, lay_out_tab, row
from widgets.orbit_view import OrbitView
from widgets.symmetry_card import SymmetryCard


class BuildTab(QWidget):
    def __init__(self, *pages: QWidget) -> None:
        super().__init__()
        self.part_view, self.camera_view = OrbitView(""), OrbitView("Where the photos were taken")
        self.part_view.set_caption("Drag to turn. Drag a dot to move that face of the box.")

        self.state, self.refusal = Text(role="note"), Lamp(wrap=True)
        self.build = Button("Build", "cube-scan", "primary", "Work out the part's shape and look from its photos")
        self.cancel = Button("Cancel", "close", tip="The last build stays as it is")
        self.bar = QProgressBar(maximum=1000, textVisible=False)

        self.headline, self.findings, self.advice = Lamp(large=True), Figures(), Text()
        self.watch = Button("Watch it live", "eye-outline")
        self.needs, self.train = Lamp(wrap=True), Button("Train the detector", "school-outline", "primary")
        self.verdict = Card("Verdict", self.headline, self.findings, self.needs, self.train, self.advice, self.watch)

        self.box_size = Figures()
        self.edit_frame = Button("Origin and grasps…", "axis-arrow", tip="Set them by clicking in the photos")
        self.propose = Button("Back to the proposed frame", "restore")
        self.frame = Card("The part's frame", self.box_size, self.edit_frame, self.propose)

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
