"""The Train tab: a page for a part's detector, and one for a connector's landmarks and the job that uses them."""

from __future__ import annotations

from collections.abc import Mapping

from PySide6.QtWidgets import QCheckBox, QComboBox, QGridLayout, QStackedLayout, QWidget

from widgets.common import Button, Card, Text, column, row, stretched, tipped
from widgets.train.training_page import TrainingPage


class DetectorPage(TrainingPage):
    def __init__(self, subject: QComboBox) -> None:
        super().__init__()
        self.note = Text(
            "Measured on the test photos, with the part pasted among clutter. The detector makes only the first "
            "guess, which is then refined and checked.",
            "note",
        )
        self.lay_out(
            Card("Training", subject, row(self.train, self.cancel), self.state),
            Card("Detector", self.figures, self.note),
        )


class LandmarkPage(TrainingPage):
    def __init__(self, subject: QComboBox) -> None:
        super().__init__()
        self.method = tipped(
            QComboBox(), "The network, P2HNet, is the one to use. ORB needs no training, but misses more."
        )
        self.method.addItem("Network (recommended)", "p2hnet")
        self.method.addItem("Quick match (ORB)", "orb")
        self.version = tipped(QComboBox(), "Each training adds a version, and none is ever overwritten")
        self.heatmaps = tipped(QCheckBox("Heatmap"), "Light up where the network suspects a landmark")
        self.look = Button("Look at the socket", "eye-outline", tip="Move the arm until its camera sees the socket")
        self.job = Text()
        self.next = Button("", "arrow-right", "primary", "Go on in the Assemble tab", keys="Ctrl+Return")
        self.offer = Button("Compare", "compare-horizontal", tip="See this version beside the job's, then decide")
        self.bring_back = Button("Bring back", "history", tip="Give the job the model that it had before")
        self.lay_out(
            Card("Training", subject, self.method, row(self.train, self.cancel), self.state),
            Card("Model", self.version, self.figures, stretched(row(self.look, self.heatmaps, gap=12), 1)),
            Card("Job", self.job, self.next, row(self.offer, self.bring_back)),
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
            tipped(subject, "What to train. Choose another part or connector in the list on the left.")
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
