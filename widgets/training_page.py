"""What both pages of the Train tab have: one button, the curves, and a network's answers on pictures."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from PySide6.QtWidgets import QLayout, QWidget

from core.learning.process import Point
from core.overlays import BLUE, ORANGE
from widgets.canvas import ImageCanvas
from widgets.controls import GAP, Button, Card, Figures, Lamp, Text, column, row
from widgets.film_strip import FilmStrip
from widgets.plots import Plot


class TrainingPage(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.canvas, self.strip = ImageCanvas("Waiting for the camera"), FilmStrip()
        self.loss = Plot("Loss by step", {"training": BLUE}, logarithmic=True)
        self.error = Plot("Error (px) by step", {"held out": ORANGE}, logarithmic=True)
        for plot in (self.loss, self.error):
            plot.graph.setLimits(xMin=0, minXRange=100)
        self.train, self.cancel = Button("Train", "play", "primary"), Button("Cancel", "close")
        self.state, self.figures = Lamp(wrap=True), Figures()
        self.live = Button("Live picture", "video-outline")
        self.live.clicked.connect(self.strip.clearSelection)
        self._plotted: list[Point] = []

    def show_curves(self, points: Sequence[Point]) -> None:
        if (points := list(points)) != self._plotted:
            self._plotted = points
            steps, losses, errors = np.reshape([(one.step, one.loss, one.error_px) for one in points], (-1, 3)).T
            self.loss.show_curve("training", steps, losses)
            self.error.show_curve("held out", steps[np.isfinite(errors)], errors[np.isfinite(errors)])

    def _pictures(self, heading: str, *controls: QWidget) -> QLayout:
        photos = Card("", row(Text(heading, "heading"), None, *controls, gap=12), self.strip)
        photos.body.setContentsMargins(12, 8, 8, 4)
        pictures = row(self.canvas, column(self.loss, self.error), gap=GAP)
        pictures.setStretch(0, 2)
        pictures.setStretch(1, 1)
        main = column(pictures, photos)
        main.setStretch(0, 1)
        return main
