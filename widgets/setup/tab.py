"""The Setup tab, and its pages for the picture, the layout and the versions of the calibration."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QCheckBox,
    QGridLayout,
    QProgressBar,
    QSlider,
    QStackedWidget,
    QTabBar,
    QWidget,
)

from core.arrays import Array
from core.imaging import BLUE
from widgets.common import (
    GAP,
    Button,
    Card,
    Figures,
    Lamp,
    Listing,
    Text,
    column,
    lay_out_tab,
    row,
    stretched,
    tipped,
)
from widgets.common.canvas import ImageCanvas
from widgets.common.cell_map import CellMap
from widgets.common.plots import Plot
from widgets.common.theme import icon

MIN_EXPOSURE_S, MAX_EXPOSURE_S = 0.0001, 0.033  # any longer would lose frames
NOTCHES = 100
PURPOSES = {
    "Devices": "Connect the camera and the arm, and try them",
    "Picture": "Set the exposure and the focus",
    "Lens": "Measure how the lens draws the picture, so that pixels become millimetres",
    "Tool point": "Measure where the tool's tip is on the arm",
    "TCP": "Measure where the tool's tip is on the arm",
    "Layout": "Teach the arm its home, the table, and where it may go",
    "Hand-eye": "Measure where the camera is on the arm or in the cell",
    "Checks": "Test the calibration, for example after a bump",
    "Versions": "Go back to an earlier calibration",
}
_MEANINGS = {
    "Camera": "Its position along X, Y and Z: from the arm's flange if it is on the wrist, or else from the arm's base",
    "TCP": "Its position along X, Y and Z, from the arm's flange",
    "Tool's tip": "Its position along X, Y and Z, from the arm's flange",
}


class SetupTab(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.bar, self._pages = QTabBar(drawBase=False, expanding=False, usesScrollButtons=False), QStackedWidget()
        self.bar.setObjectName("pages")
        self.bar.currentChanged.connect(self._pages.setCurrentIndex)
        self.setLayout(column(self.bar, self._pages, gap=8))

    def add_page(self, title: str, icon_name: str, page: QWidget) -> None:
        self._pages.addWidget(page)
        self.bar.setTabToolTip(self.bar.addTab(icon(icon_name), title), PURPOSES[title])


class PicturePage(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.canvas = ImageCanvas()
        self.histogram = Plot("PIXELS BY BRIGHTNESS, %", {"": BLUE})
        tipped(self.histogram, "From black on the left to white on the right. It should not pile up at either end.")
        self.histogram.say_while_empty("No picture")
        self.histogram.setFixedHeight(150)
        self.histogram.graph.setXRange(0, 255, padding=0.02)
        self.light = Lamp(wrap=True)
        self.automatic = tipped(QCheckBox("Automatic"), "The camera sets its own time and gain")
        self.time = tipped(QSlider(Qt.Orientation.Horizontal), "Longer is brighter, but blurs what moves")
        self.gain = tipped(QSlider(Qt.Orientation.Horizontal), "More is brighter, but grainier")
        for slider in (self.time, self.gain):
            slider.setMaximum(NOTCHES)
        self.time_text, self.gain_text, self.why_fixed = Text(), Text(), Text(role="note")
        self.sharpness, self.focus = QProgressBar(maximum=100, textVisible=False), Text(role="figure")
        self.forget = Button("", "restore", tip="Forget the sharpest picture so far")
        how = "Click on something with edges, and turn the focus ring past the best and back. Then calibrate the lens."
        lay_out_tab(
            self,
            self.canvas,
            self.histogram,
            Card(
                "Exposure",
                self.light,
                self.automatic,
                self.time_text,
                self.time,
                self.gain_text,
                self.gain,
                self.why_fixed,
            ),
            Card("Focus", row(self.focus, None, self.forget), self.sharpness, Text(how, "note")),
        )

    @property
    def seconds(self) -> float:
        return MIN_EXPOSURE_S * (MAX_EXPOSURE_S / MIN_EXPOSURE_S) ** (self.time.value() / NOTCHES)

    def show_exposure(self, seconds: float | None, gain: float) -> None:
        self.automatic.setChecked(seconds is None)
        self.time.setValue(
            round(NOTCHES * np.log((seconds or 0.008) / MIN_EXPOSURE_S) / np.log(MAX_EXPOSURE_S / MIN_EXPOSURE_S))
        )
        self.gain.setValue(round(NOTCHES * gain))

    def show_nothing(self) -> None:
        self.histogram.show_curve("", np.zeros(0), np.zeros(0))
        self.sharpness.setValue(0)
        self.focus.setText("No picture")

    def show_histogram(self, shares: Array) -> None:
        self.histogram.show_curve("", np.linspace(0, 255, 64), 100 * shares.reshape(64, -1).sum(axis=1))


@dataclass(frozen=True)
class LayoutRow:
    lamp: Lamp
    text: Text  # what was taught, or how to teach it
    set_here: Button

    def show(self, wanted: bool) -> None:
        for widget in (self.lamp, self.text, self.set_here):
            widget.setVisible(wanted)


class LayoutPage(QWidget):
    def __init__(self, hows: Mapping[str, str], jog_pad: QWidget) -> None:
        super().__init__()
        self.canvas, self.map = ImageCanvas(), CellMap()
        self.rows = {
            name: LayoutRow(
                Lamp(name), Text(role="note"), Button("Set here", "map-marker", tip=f"{how} Then press this.")
            )
            for name, how in hows.items()
        }
        self.go_home = Button("Go home", "home-outline", tip="The arm goes there by itself")
        self.no_boxes = Button("There are none", tip="Say that nothing needs to be avoided, or remove the last box")
        self.undo = Button("Undo", "undo", "quiet", "Take back the last change to the layout", keys="Ctrl+Z")
        self.restore = Button("Restore", "restore", "quiet", "Go back to the layout that the simulated cell came with")
        self.guarded = tipped(QCheckBox("Guarded cell"), "Nobody can reach the moving arm, so jobs may move it faster")
        self.state = Lamp()
        self.grid = QGridLayout()
        self.grid.setHorizontalSpacing(GAP)
        self.grid.setVerticalSpacing(3)
        self.grid.setColumnStretch(1, 1)
        for number, entry in enumerate(self.rows.values()):
            entry.set_here.setFixedWidth(160)
            for side, widget in ((0, entry.lamp), (1, entry.text), (3, entry.set_here)):
                self.grid.addWidget(widget, number, side)
        heading = stretched(row(self.state, self.guarded, self.restore, self.undo), 1)
        pictures = stretched(row(self.canvas, self.map, gap=GAP), 2, 3)
        main = stretched(column(pictures, Card("", heading, self.grid)), 1)
        lay_out_tab(self, main, Card("Jog", jog_pad))

    def put_beside(self, name: str, button: Button) -> None:
        self.grid.addWidget(button, list(self.rows).index(name), 2)


class VersionsPage(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.list = Listing("Each calibration that you use is kept here.")
        self.list.setSpacing(2)
        self.list.setWordWrap(True)
        self.state, self.figures = Lamp(wrap=True), Figures(_MEANINGS)
        self.use = Button("Use this version", "check", "primary", "The version that is in use now is kept")
        note = "Every photo and run names the version that it used. After a change, nothing needs new teaching."
        lay_out_tab(
            self,
            Card("Calibrations", self.list),
            Card("Chosen version", self.state, self.figures, self.use, Text(note, "note")),
        )
