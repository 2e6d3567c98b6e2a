"""The Train tab: a page for a part's detector, and one for a connector's landmarks and the job that uses them."""

from __future__ import annotations

from collections.abc import Mapping

from PySide6.QtWidgets import QCheckBox, QComboBox, QGridLayout, QStackedLayout, QWidget

from widgets.controls import Button, Card, Text, column, lay_out_tab, row
from widgets.training_page import TrainingPage


class DetectorPage(TrainingPage):
    def __init__(self, subject: QComboBox) -> None:
        super().__init__()
        self.note = Text(
            "In photos that it did not learn from, pasted among clutter. The detector makes only the first guess, "
            "which is then refined and checked.",
            "note",
        )
        lay_out_tab(
            self,
            self._pictures("HELD-OUT PHOTOS", self.live),
            Card("Training", subject, row(self.train, self.cancel), self.state),
            Card("Detector", self.figures, self.note),
        )


class LandmarkPage(TrainingPage):
    def __init__(self, subject: QComboBox) -> None:
        super().__init__()
        self.method = QComboBox()
        self.method.addItem("P2HNet", "p2hnet")
        self.method.addItem("ORB baseline", "orb")
        self.version = QComboBox()
        self.heatmaps = QCheckBox("Heatmaps")
        self.heatmaps.setChecked(True)
        self.look = Button("Look at the socket", "eye-outline", tip="Move the arm until its camera sees the socket.")
        self.job = Text()
        self.offer = Button("Compare", "compare-horizontal", tip="See this version beside the job's, then decide.")
        self.bring_back = Button("Bring back", "history", tip="Give the job the model that it had before.")
        lay_out_tab(
            self,
            self._pictures("HELD-OUT PHOTOS, WORST FIRST", self.heatmaps, self.live, self.look),
            Card("Training", subject, self.method, row(self.train, self.cancel), self.state),
            Card("Model", self.version, self.figures),
            Card("Job", self.job, row(self.offer, self.bring_back)),
        )


class TrainTab(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.subjects = QComboBox(), QComboBox()  # the same choice, once on each page
        self.part, self.connector = DetectorPage(self.subjects[0]), LandmarkPage(self.subjects[1])
        self.pages = QStackedLayout(self)
        for page, subject in zip((self.part, self.connector), self.subjects, strict=True):
            self.pages.addWidget(page)
            subject.addItems(["Part", "Connector"])
            subject.setToolTip("What to train. Choose another part or connector in the list on the left.")
            subject.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
            subject.activated.connect(self.pages.setCurrentIndex)

    def show_subjects(self, part: str, connector: str) -> None:
        for page, subject in enumerate(self.subjects):
            subject.setItemText(0, f"Part: {part}")
            subject.setItemText(1, f"Connector: {connector}")
            subject.setCurrentIndex(page)


class Comparison(QWidget):
    """Figures side by side, under each model's name."""

    def __init__(self, columns: Mapping[str, Mapping[str, str]], note: str) -> None:
        super().__init__()
        self.columns, grid = columns, QGridLayout()
        grid.setHorizontalSpacing(24)
        for place, (title, figures) in enumerate(columns.items(), 1):
            grid.addWidget(Text(title), 0, place)
            for line, value in enumerate(figures.values(), 1):
                grid.addWidget(Text(value, "figure"), line, place)
        for line, name in enumerate(figures, 1):
            grid.addWidget(Text(name, "note"), line, 0)
        self.setLayout(column(grid, Text(note, "note"), gap=14))
        self.setMinimumWidth(560)
