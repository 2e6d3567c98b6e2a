"""The places that a technician has shown the arm so far, and the rig that they make with a calibration."""

from __future__ import annotations

from dataclasses import dataclass, field, fields, replace

import numpy as np

from core.arrays import Array
from core.calibration import Calibration, Mount
from core.devices import Limits
from core.errors import BadInput
from core.geometry import Box, Pose
from core.motion.calibrated_cell import CalibratedCell, pointing_down
from core.motion.cell_layout import CellLayout

SLOW = 0.04  # m/s along each axis, for sweeps with a real arm
CROSSING = 0.11  # above the table, until another height is shown
PLUG_FREE = 0.015  # above a socket's face
PART_MIDDLE = 0.02  # above the table
NEAREST_VIEW = 0.1
SMALLEST_WORKSPACE, THINNEST_BOX = 0.02, 0.002
ANYWHERE = Box(np.full(3, -3.0), np.full(3, 3.0))  # beyond any arm's reach
SAME_TOOL = 0.005  # a tool point that moves further has put the table, and so the board, somewhere else


@dataclass(frozen=True, eq=False)
class TaughtLayout:
    """The fields are those of `CellLayout`. None is what has not been shown yet."""

    home: Pose | None = None
    table: float | None = None
    workspace: Box | None = None
    keep_out: tuple[Box, ...] | None = None  # empty once the technician has said that there is nothing to avoid
    teaching_spot: Array | None = None
    viewing_distance: float | None = None
    viewing_yaw: float | None = None
    socket_spot: Array | None = None
    free_height: float | None = None
    crossing_height: float | None = None
    sweep_speed: float = SLOW
    flange_from_tool: Pose = field(default_factory=Pose.identity)  # the tool point that they were shown with

    @staticmethod
    def of(places: CellLayout) -> TaughtLayout:
        return TaughtLayout(**{one.name: getattr(places, one.name) for one in fields(CellLayout) if one.name != "tool"})

    @property
    def missing(self) -> list[str]:
        """What no automatic move can do without."""
        needed = self.home, self.table, self.workspace, self.keep_out
        names = "home", "the table", "the workspace box", "the keep-out boxes"
        return [name for name, place in zip(names, needed, strict=True) if place is None]

    @property
    def conflict(self) -> str:
        """Why these places cannot be used together, if they cannot."""
        box, home = self.fence, self.home
        if box and box.size.min() < SMALLEST_WORKSPACE:
            return "The workspace box has no room above the table. Show two opposite corners, one low and one high."
        if home and box and not box.contains(home.translation):
            return "Home is outside the workspace box. Show one of them again."
        if home and any(out.contains(home.translation) for out in self.keep_out or ()):
            return "Home is inside a keep-out box. Show one of them again."
        return ""

    @property
    def fence(self) -> Box | None:
        """The workspace box, cut off at the table."""
        if self.workspace is None or self.table is None:
            return self.workspace
        return Box(np.maximum(self.workspace.low, (-np.inf, -np.inf, self.table)), self.workspace.high)

    @property
    def limits(self) -> Limits:
        """As far as they have been shown."""
        return Limits(self.fence or ANYWHERE, keep_out=self.keep_out or ())

    def places(self, tool: tuple[Box, ...] = ()) -> CellLayout | None:
        """None while something is missing. The board and the socket count as under home until they are shown."""
        home, table, fence = self.home, self.table, self.fence
        if home is None or table is None or fence is None or self.keep_out is None or self.conflict:
            return None
        under_home = np.array([*home.translation[:2], table + PART_MIDDLE])
        free = self.free_height if self.free_height is not None else table + PART_MIDDLE + PLUG_FREE
        crossing = self.crossing_height if self.crossing_height is not None else table + CROSSING
        return CellLayout(
            home=home,
            table=table,
            workspace=fence,
            keep_out=self.keep_out,
            tool=tool,
            teaching_spot=under_home if self.teaching_spot is None else self.teaching_spot,
            viewing_distance=self.viewing_distance or home.translation[2] - table,
            viewing_yaw=self.viewing_yaw or 0.0,
            socket_spot=under_home if self.socket_spot is None else self.socket_spot,
            free_height=free,
            crossing_height=min(max(crossing, free), fence.high[2]),
            sweep_speed=self.sweep_speed,
        )

    def with_keep_out(self, box: Box) -> TaughtLayout:
        """It reaches down through the table, so that no path can lead under it."""
        box = Box(np.array([*box.low[:2], min(box.low[2], self.table or 0.0) - PART_MIDDLE]), box.high)
        if box.size.min() < THINNEST_BOX:
            raise BadInput("Those corners are in line. Jog to the opposite corner, along both X and Y.")
        return replace(self, keep_out=(*(self.keep_out or ()), box))

    def with_socket(self, tip: Array) -> TaughtLayout:
        """The tip touches the socket's face."""
        return replace(self, socket_spot=tip, free_height=float(tip[2]) + PLUG_FREE)

    def with_board(self, base_from_camera: Pose) -> TaughtLayout:
        """The wrist camera has the middle of the board in the middle of its picture."""
        if self.table is None:
            raise BadInput("Show the table first.")
        eye, (_, down, ahead) = base_from_camera.translation, base_from_camera.rotation.T
        distance = float((self.table + PART_MIDDLE - eye[2]) / ahead[2]) if ahead[2] < -0.5 else 0.0
        if distance < NEAREST_VIEW:
            raise BadInput("Jog until the camera looks down at the middle of the board, from 100 mm or more.")
        unturned = pointing_down((0, 0, 0)).rotation[:, 1]
        yaw = float(np.arctan2(np.cross(unturned, down)[2], unturned @ down))
        return replace(self, teaching_spot=eye + distance * ahead, viewing_distance=distance, viewing_yaw=yaw)

    def for_tool(self, flange_from_tool: Pose) -> TaughtLayout:
        """For another tool point. The flange keeps its home and, turned as it is there, its room to move."""
        old_from_new = self.flange_from_tool.inverse() @ flange_from_tool
        if np.allclose(old_from_new.matrix, np.eye(4)):
            return self
        shift = (self.home or pointing_down((0, 0, 0))).rotation @ old_from_new.translation

        def moved(box: Box) -> Box:
            return Box(box.low + shift, box.high + shift)

        def raised(height: float | None) -> float | None:
            return None if height is None else height + float(shift[2])

        return replace(
            self,
            home=self.home and self.home @ old_from_new,
            table=raised(self.table),
            workspace=self.workspace and moved(self.workspace),
            keep_out=self.keep_out and tuple(map(moved, self.keep_out)),
            teaching_spot=self.teaching_spot if old_from_new.distance < SAME_TOOL else None,
            socket_spot=None if self.socket_spot is None else self.socket_spot + shift,
            free_height=raised(self.free_height),
            crossing_height=raised(self.crossing_height),
            flange_from_tool=flange_from_tool,
        )


def calibrated_cell_of(places: CellLayout, calibration: Calibration) -> CalibratedCell | None:
    """None until both the lens and hand-eye are calibrated."""
    if calibration.camera is None or (mounted := calibration.hand_eye) is None:
        return None
    if calibration.mount is Mount.WRIST:
        mounted = calibration.flange_from_tool.inverse() @ mounted
    return CalibratedCell(**vars(places), camera=calibration.camera, mount=calibration.mount, mount_from_camera=mounted)
