"""The Train tab: one button, the curves, a model's answers on live and held-out pictures, and the job's model."""

from __future__ import annotations

from collections.abc import Mapping

from PySide6.QtWidgets import QCheckBox, QComboBox, QGridLayout, QWidget

from core.overlays import BLUE, ORANGE
from widgets.canvas import ImageCanvas
from widgets.controls import GAP, Button, Card, Figures, Lamp, Text, column, lay_out_tab, row
from widgets.film_strip import FilmStrip
from widgets.plots import Plot


class TrainTab(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.canvas, self.strip = ImageCanvas("Waiting for the camera"), FilmStrip()
        self.loss = Plot("Loss by step", {"training": BLUE}, logarithmic=True)
        self.error = Plot("Error (px) by step", {"held out": ORANGE}, logarithmic=True)

        for plot in (self.loss, self.error):
            plot.graph.setLimits(xMin=0, minXRange=100)

        self.method = QComboBox()
        self.method.addItem("P2HNet", "p2hnet")
        self.method.addItem("ORB baseline", "orb")
        self.train, self.cancel = Button("Train", "play", "primary"), Button("Cancel", "close")
        self.state = Lamp(wrap=True)
        self.version, self.figures = QComboBox(), Figures()
        self.heatmaps = QCheckBox("Heatmaps")
        self.heatmaps.setChecked(True)
        self.live = Button("Live picture", "video-outline")
        self.look = Button("Look at the socket", "eye-outline", tip="Move the arm until its camera sees the socket.")
        self.job = Text()
        self.offer = Button("Compare", "compare-horizontal", tip="See this version beside the job's, then decide.")
        self.bring_back = Button("Bring back", "history", tip="Give the job the model that it had before.")

        worst = Card(
            "",
            row(Text("HELD-OUT PHOTOS, WORST FIRST", "heading"), None, self.heatmaps, self.live, self.look, gap=12),
            self.strip,
        )
        worst.body.setContentsMargins(12, 8, 8, 4)
        pictures = row(self.canvas, column(self.loss, self.error), gap=GAP)
        pictures.setStretch(0, 2)
        pictures.setStretch(1, 1)
        main = column(pictures, worst)
        main.setStretch(0, 1)
        lay_out_tab(
            self,
            main,
            Card("Training", self.method, row(self.train, self.cancel), self.state),
            Card("Model", self.version, self.figures),
            Card("Job", self.job, row(self.offer, self.bring_back)),
        )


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
