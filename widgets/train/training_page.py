"""What both pages of the Train tab have: one button, the curves, and a network's answers on pictures."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from PySide6.QtWidgets import QWidget

from core.imaging import BLUE, ORANGE
from core.learning import CurvePoint
from widgets.common import GAP, Button, Card, Figures, Lamp, Text, column, lay_out_tab, row, stretched, tipped
from widgets.common.canvas import ImageCanvas
from widgets.common.film_strip import FilmStrip
from widgets.common.plots import Plot

MEANINGS = {
    "Median error": "How far the network's landmarks typically lie from your labels, in pixels. Under 1 is good.",
    "Within": "The share of the sockets whose landmarks were all found within 2 pixels of your labels",
    "Found": "In how many of the test photos it was found",
    "False": "Finds where you had labelled nothing",
    "Box corners": "How far the first guess lies from the truth, in pixels. It is refined afterwards.",
    "Turn": "How far the first guess is turned from the truth. It is refined afterwards.",
}


class TrainingPage(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.canvas, self.strip = ImageCanvas("Waiting for the camera"), FilmStrip()
        self.loss = Plot("Misfit by step", {"training photos": BLUE}, logarithmic=True)
        self.error = Plot("Error (px) by step", {"test photos": ORANGE}, logarithmic=True)
        for plot, tip in (
            (self.loss, "How badly the network fits the photos that it learns from (its loss). It should fall."),
            (self.error, "How far off it is in photos that it never learns from. It should fall, and level out."),
        ):
            tipped(plot, tip).say_while_empty("The curve begins in a moment.")
            plot.graph.setLimits(xMin=0, minXRange=100)
        self._curves = QWidget()
        self._curves.setLayout(column(self.loss, self.error))
        self._curves.hide()
        self.train = Button("Train", "play", "primary", "You can work in other tabs meanwhile", keys="Ctrl+T")
        self.cancel = Button("Cancel", "close", tip="Give this training up. Nothing is changed.")
        self.state, self.figures = Lamp(wrap=True), Figures(MEANINGS)
        self.live = Button("Live picture", "video-outline", tip="Show what the network makes of the camera's picture")
        self.live.clicked.connect(self.strip.clearSelection)
        keeps_its_room = self.live.sizePolicy()
        keeps_its_room.setRetainSizeWhenHidden(True)
        self.live.setSizePolicy(keeps_its_room)
        self.photos = Card("", row(Text("TEST PHOTOS, NEVER TRAINED ON", "heading"), None, self.live), self.strip)
        self.photos.body.setContentsMargins(12, 8, 8, 4)
        self.photos.hide()
        self._plotted: list[CurvePoint] = []

    def lay_out(self, *cards: Card) -> None:
        pictures = stretched(row(self.canvas, self._curves, gap=GAP), 2, 1)
        lay_out_tab(self, stretched(column(pictures, self.photos), 1), *cards)

    def show_curves(self, points: Sequence[CurvePoint], training: bool) -> None:
        self._curves.setVisible(training or bool(points))
        if (points := list(points)) != self._plotted:
            self._plotted = points
            steps, losses, errors = np.reshape([(one.step, one.loss, one.error_px) for one in points], (-1, 3)).T
            self.loss.show_curve("training photos", steps, losses)
            self.error.show_curve("test photos", steps[np.isfinite(errors)], errors[np.isfinite(errors)])
