"""Teaching the cell's layout by jogging."""

from __future__ import annotations

from dataclasses import replace
from functools import partial

import numpy as np

from app.services.calibration.pendant import listed
from app.ui.common.jog import JogPresenter
from app.ui.presenter import Presenter
from app.ui.workbench import Workbench
from core.arrays import Array
from core.calibration import Mount
from core.geometry import Box, Pose
from core.imaging import YELLOW, Dots
from core.motion import NO_NEEDS, FrameResult, Needs, TaughtLayout, go_home
from widgets.common import Level, Text, block
from widgets.common.cell_map import Drawing
from widgets.common.dialogs import ask, confirm
from widgets.setup.tab import LayoutPage

HOME, TABLE, WORKSPACE, KEEP_OUT = "Home", "Table", "Workspace box", "Keep-out boxes"
CROSSING, BOARD, SOCKET = "Crossing height", "Board", "Socket"
MIN_TABLE_FORCE_N = 6.0  # above the bias of a force reading
GUARDING = (
    "Jobs will cross free space at up to 500 mm/s instead of 250. Confirm it only if a fence or a safety-rated device "
    "keeps everybody from the moving arm. This program is no such device."
)
HOW = {
    HOME: "Jog to where each cycle starts and ends.",
    TABLE: "Touch the table with the tool's tip.",
    WORKSPACE: "Jog to two opposite corners, one low and one high.",
    KEEP_OUT: "Jog to two opposite top corners of each.",
    CROSSING: "Optional: jog above all on the table. Else it is 110 mm.",
    BOARD: "For sweeps: centre the board in the picture.",
    SOCKET: "For connectors: touch the socket's face with the tip.",
}


class LayoutPresenter(Presenter):
    title, icon = "Layout", "map-marker-outline"

    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench)
        self._station, self._jog = bench.station, JogPresenter(bench)
        self.pad = self._jog.pad
        self.tab: LayoutPage = LayoutPage(HOW, self.pad)
        self._corner: tuple[str, Array] | None = None  # the first of a box
        self._earlier: list[TaughtLayout] = []
        self._frame: FrameResult | None = None

        tab = self.tab
        tab.put_beside(HOME, tab.go_home)
        tab.put_beside(KEEP_OUT, tab.no_boxes)
        for name, entry in tab.rows.items():
            entry.set_here.clicked.connect(partial(self._set_here, name))
        tab.go_home.clicked.connect(self._go_home)
        tab.no_boxes.clicked.connect(self._one_box_fewer)
        tab.guarded.clicked.connect(self._set_guarded)
        tab.undo.clicked.connect(self._undo)
        tab.restore.clicked.connect(self._restore)
        bench.cell_changed.connect(lambda: self._earlier.clear())

    def enter(self) -> None:
        self._station.vision.watch()
        self.tab.canvas.clear("No picture")
        for name in (BOARD, SOCKET):  # they are where a wrist camera is taken
            self.tab.rows[name].show(self._station.setup.mount is Mount.WRIST)

    def tick(self) -> None:
        self._jog.tick()
        if (frame_result := self._station.vision.latest) and frame_result is not self._frame:
            self._frame, centre = frame_result, (np.array([frame_result.frame.image.shape[1::-1]]) - 1) / 2
            self.tab.canvas.show_image(frame_result.frame.image, [Dots(centre, YELLOW, 10, filled=False)])
        self._show()

    def leave(self) -> None:
        self._jog.leave()
        self._corner = None

    def _set_here(self, name: str) -> None:
        pose = self._station.status().base_from_tool
        if name in (WORKSPACE, KEEP_OUT) and not self._corner:
            self._corner = name, pose.translation
        elif name == TABLE and not self._touching:
            self._with(name, pose)  # one that cannot be right is refused with no question
            height = f"Z {1000 * pose.translation[2]:z.1f} mm"
            words = f"The arm senses no contact. The table would be at {height}, and no move may then go below that."
            ask(self.tab, "Does the tip touch the table?", Text(words), "It touches", partial(self._set, name, pose))
        else:
            self._set(name, pose)

    @property
    def _touching(self) -> bool:
        state = self._station.arm_state
        return bool(state and state.wrench is not None and state.wrench[2] > MIN_TABLE_FORCE_N)

    def _set(self, name: str, base_from_tool: Pose) -> None:
        self._teach(self._with(name, base_from_tool))
        self._corner = None
        self.pad.past_limits.setChecked(False)

    def _with(self, name: str, base_from_tool: Pose) -> TaughtLayout:
        taught, tip = self._station.setup.taught, base_from_tool.translation
        if self._corner:
            box = Box.around(np.array([self._corner[1], tip]))
            return replace(taught, workspace=box) if name == WORKSPACE else taught.with_keep_out(box)
        if name == HOME:
            return taught.with_home(base_from_tool)
        if name == TABLE:
            return taught.with_table(tip)
        if name == CROSSING:
            return replace(taught, crossing_height=float(tip[2]))
        if name == SOCKET:
            return taught.with_socket(tip)
        return taught.with_board(self._station.require_calibrated().base_from_camera(base_from_tool))

    def _one_box_fewer(self) -> None:
        taught = self._station.setup.taught
        self._teach(replace(taught, keep_out=(taught.keep_out or ())[:-1]))

    def _set_guarded(self, on: bool) -> None:
        def teach() -> None:
            self._teach(replace(self._station.setup.taught, guarded=on))

        if on:
            confirm(self.tab, "Is the cell guarded?", GUARDING, "It is guarded", teach)
        else:
            teach()

    def _restore(self) -> None:
        if scenario := self._station.scenario:
            self._teach(scenario.spec.layout)

    def _teach(self, taught: TaughtLayout) -> None:
        earlier = self._station.setup.taught
        self.bench.api.cell.teach_layout(taught)
        self._earlier.append(earlier)

    def _undo(self) -> None:
        if self._corner:
            self._corner = None
        else:
            self.bench.api.cell.teach_layout(self._earlier[-1])
            self._earlier.pop()

    def _go_home(self) -> None:
        if layout := self._station.setup.layout:
            self.bench.move(go_home(layout))

    def _show(self) -> None:
        tab, station, setup = self.tab, self._station, self._station.setup
        taught, tip, why_not = setup.taught, station.status().base_from_tool.translation, station.why_not(NO_NEEDS)
        begun, corner = self._corner or (None, None)
        unfinished = "Teach the opposite corner first, or press Undo." if begun else ""
        hindrances = {
            BOARD: setup.why_no_wrist_camera,
            KEEP_OUT: "Teach the table first." if taught.table is None else "",
        }
        for name, shown in _described(taught).items():
            entry = tab.rows[name]
            entry.lamp.set(Level.INFO if name == begun else Level.GOOD if shown else Level.OFF, name, HOW[name])
            entry.text.setText("Now jog to the opposite corner." if name == begun else shown or HOW[name])
            entry.set_here.block(why_not or hindrances.get(name) or ("" if name == begun else unfinished))
            if name in (WORKSPACE, KEEP_OUT):
                entry.set_here.setText("Opposite corner" if name == begun else "First corner")
        tab.go_home.block(station.why_not(Needs(calibration=False)))
        tab.no_boxes.setText("Remove the last" if taught.keep_out else "There are none")
        tab.no_boxes.block(why_not or unfinished or ("There is none to remove." if taught.keep_out == () else ""))
        tab.undo.block(why_not or ("" if begun or self._earlier else "Nothing has been changed."))
        tab.guarded.setChecked(taught.guarded)
        block(tab.guarded, "A simulated cell counts as guarded." if setup.simulated else why_not)
        tab.restore.setVisible(setup.simulated)
        tab.restore.block(why_not or unfinished)
        if setup.layout:
            tab.state.set(Level.GOOD, "The arm may move by itself.")
        else:
            tab.state.set(Level.WARNING, taught.conflict or "Teach the first four, and the arm may move by itself.")
        if setup.mount is Mount.FIXED:
            taught = replace(taught, teaching_spot=None, socket_spot=None)
        tab.map.show_drawing(Drawing(taught, tip, corner) if setup.abilities else None)


def _described(taught: TaughtLayout) -> dict[str, str]:
    """Empty for what has not been taught."""

    def point(position: Array | None) -> str:
        return "" if position is None else f"X Y Z  {listed(1000 * position, 1)} mm"

    def height(z: float | None) -> str:
        return "" if z is None else f"Z  {1000 * z:z.1f} mm"

    return {
        HOME: point(taught.home.translation if taught.home else None),
        TABLE: height(taught.table),
        WORKSPACE: "{:.0f} x {:.0f} x {:.0f} mm".format(*1000 * taught.workspace.size) if taught.workspace else "",
        KEEP_OUT: "" if taught.keep_out is None else f"{len(taught.keep_out)} taught" if taught.keep_out else "None",
        CROSSING: height(taught.crossing_height),
        BOARD: point(taught.teaching_spot),
        SOCKET: point(taught.socket_spot),
    }
