"""The Setup tab's pages for the lens, hand-eye, the TCP and the checks."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from PySide6.QtWidgets import QComboBox, QFormLayout, QWidget

from core.calibration.hand_eye import ANGLES, LENGTHS, ROTATION_TITLES, RotationForm, Stated
from widgets.calibration.samples import FIGURES_WIDTH, Histograms, SampleList, VerdictCard
from widgets.capture.forms import BOARD_FILES, FileField
from widgets.common import (
    GAP,
    PANEL_WIDTH,
    Button,
    Card,
    Lamp,
    Level,
    Listing,
    Text,
    column,
    lay_out_tab,
    row,
    stretched,
    tipped,
)
from widgets.common.canvas import ImageCanvas

IMPORT_TIP = "Choose a folder of photos of the board, or drop one or a video here"
POSES_FILES = "Poses (*.csv *.tsv *.txt *.json *.yaml *.yml *.script *.dat *.mod *.ls *.log)"
BY_FILE = "As the file says, or as fits the photos"


class SamplesPage(QWidget):
    """The verdict, over the picture and the samples. Messages come up at the bottom, and must not hide it."""

    def __init__(self, samples: str) -> None:
        super().__init__()
        self.canvas, self.samples, self.hint = ImageCanvas(), SampleList(samples), Text()
        self.use = Button("Use this calibration", "check", "primary", "It becomes a new version. The old one is kept.")
        self.verdict = VerdictCard(self.use)

    def lay_out(self, *cards: QWidget) -> None:
        lay_out_tab(self, stretched(column(self.verdict, row(self.canvas, self.samples, gap=GAP)), 0, 1), *cards)


class LensPage(SamplesPage):
    def __init__(self) -> None:
        super().__init__("Photos")
        self.collect = Button(
            "Collect photos", "camera-burst", "primary", "One is taken whenever the board rests in a new pose"
        )
        self.collect.setCheckable(True)
        self.collect.toggled.connect(lambda on: self.collect.setText("Stop collecting" if on else "Collect photos"))
        self.by_arm = Button("Let the arm take them", "robot-industrial", tip="From poses round the one that it has")
        self.folder = Button("Import photos…", "folder-open-outline", tip=IMPORT_TIP, keys="Ctrl+O")
        self.open_file = Button(
            "Open a camera file…", "file-import-outline", tip="From OpenCV, ROS, Kalibr or RealSense"
        )
        self.factory = Button("Use the maker's values", "factory", tip="Those that are stored in the camera")
        self.save_opencv, self.save_ros = (
            Button(f"For {name}…", "export", tip=f"Save it as a file that {name} reads") for name in ("OpenCV", "ROS")
        )
        self.board, self.in_use = Text(role="note"), Text(role="note")
        self.lay_out(
            Card("Photos of the board", self.hint, self.collect, self.by_arm, self.folder, self.board),
            Card("Without photos", self.open_file, self.factory),
            Card("The lens in use", self.in_use, row(self.save_opencv, self.save_ros)),
        )


class HandEyePage(SamplesPage):
    def __init__(self, jog_pad: QWidget) -> None:
        super().__init__("Samples")
        self.find_board = Button(
            "1. Find the board", "crosshairs-gps", "primary", "Six small rotations where the arm is"
        )
        self.take = Button("2. Take the poses", "robot-industrial", tip="You see the way before the arm moves")
        self.add = Button("Add", "plus", tip="Add a sample from the pose that the arm has now")
        self.folder = Button(
            "Import", "folder-open-outline", tip="A folder of photos, with the arm's poses in a CSV file"
        )
        self.export = Button("Export", "export", tip="The ticked samples, to solve again later")
        more = row(self.add, self.folder, self.export, gap=4)
        self.lay_out(Card("Poses", self.hint, self.find_board, self.take, more), Card("Jog", jog_pad))


class TcpPage(SamplesPage):
    def __init__(self, jog_pad: QWidget) -> None:
        super().__init__("Touches")
        self.record = Button(
            "The tip touches the spot", "map-marker-plus", "primary", "Note the arm's pose as one touch"
        )
        self.samples.live.hide()
        self.lay_out(Card("Touches", self.hint, self.record), Card("Jog", jog_pad))


class ChecksPage(QWidget):
    def __init__(self, jog_pad: QWidget) -> None:
        super().__init__()
        self.canvas, self.hint = ImageCanvas(), Text(role="note")
        self.bump = Button("Bump check", "vibrate", tip="Is the camera still where it was calibrated? Needs the board.")
        self.touch = Button(
            "Touch test", "gesture-tap", tip="The tip goes to just over the point, by the markers and then by the part"
        )
        self.consistency = Button(
            "Consistency test", "orbit", tip="A part that does not move should have one pose from 20 viewpoints"
        )
        self.reports = Listing("The report of each check is kept here.")
        self.reports.setAccessibleName("Reports")
        self.export = Button("Export", "export", tip="Save this report as a CSV file")
        self.verdict, self.histograms = VerdictCard(self.export, narrow=True), Histograms()
        self.verdict.setMinimumWidth(FIGURES_WIDTH)
        (reports := Card("Reports", self.reports)).setFixedWidth(PANEL_WIDTH)
        report = stretched(row(self.verdict, self.histograms, gap=GAP), 1, 2)
        main = stretched(column(report, row(self.canvas, reports, gap=GAP)), 0, 1)
        lay_out_tab(
            self, main, Card("Checks", self.bump, self.touch, self.consistency, self.hint), Card("Jog", jog_pad)
        )


class FolderForm(QWidget):
    """What goes with a folder of photos. Files with the usual names, in it or beside it, are filled in."""

    def __init__(self, photos: Sequence[Path], board: str, replaced: int, *, with_poses: bool) -> None:
        super().__init__()
        folder = photos[0].parent
        self.board = FileField("Choose the board file", BOARD_FILES, board)
        self.poses = FileField("Choose the robot's poses", POSES_FILES, "The flange's, for each photo")
        self.rotation, self.length, self.angle = QComboBox(), QComboBox(), QComboBox()
        form = QFormLayout()
        form.addRow("Board file", self.board)
        self.board.fill_from(folder, "board.json")
        if with_poses:
            form.addRow("Robot's poses", self.poses)
            self.poses.fill_from(folder, "robot.csv")
            for label, box, choices in (
                (
                    "Rotation",
                    self.rotation,
                    {rotation.value: f"{rotation}: {title}" for rotation, title in ROTATION_TITLES.items()},
                ),
                ("Lengths", self.length, {unit: unit for unit in LENGTHS}),
                ("Angles", self.angle, {unit: unit for unit in ANGLES}),
            ):
                box.addItem(BY_FILE)
                for key, text in choices.items():
                    box.addItem(text, key)
                form.addRow(label, tipped(box, "How the file writes them. Leave it, unless the import asks."))
        loss = Lamp(wrap=True)
        loss.set(Level.WARNING, f"They replace the {replaced} in the list.")
        self.setLayout(column(Text(f"Photos: {len(photos)}, in {folder}"), form, *[loss] * bool(replaced)))
        self.setMinimumWidth(600)

    @property
    def stated(self) -> Stated:
        rotation = self.rotation.currentData()
        return Stated(RotationForm(rotation) if rotation else None, self.length.currentData(), self.angle.currentData())
