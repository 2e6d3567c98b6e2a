"""The cell's layout, as far as a technician has taught it."""

from __future__ import annotations

from dataclasses import dataclass, field, fields, replace

import numpy as np

from core.arrays import Array
from core.devices import Abilities, Limits
from core.errors import BadInput
from core.geometry import Box, Pose
from core.geometry.codec import JsonArray, JsonBox, JsonPose
from core.motion.causes import MotionCause
from core.motion.cell_layout import CellLayout, pointing_down

SWEEP_SPEED_M_S = 0.04  # along each axis, for sweeps with a real arm
CROSSING_HEIGHT_M = 0.11  # above the table, until another height is taught
PLUG_CLEARANCE_M = 0.015  # above a socket's face
PART_CENTRE_HEIGHT_M = 0.02  # above the table
MIN_VIEWING_DISTANCE_M = 0.1
MIN_WORKSPACE_M, MIN_BOX_M = 0.02, 0.002
MIN_HOME_HEIGHT_M = 0.02  # above the table
TABLE_IN_THE_AIR = "If the tip did not touch the table when that was taught, teach the table again. Otherwise teach"
ANYWHERE = Box(np.full(3, -3.0), np.full(3, 3.0))  # beyond any arm's reach
MAX_TCP_CHANGE_M = 0.005  # a TCP that moves further has put the table, and so the board, somewhere else


@dataclass(frozen=True, eq=False)
class TaughtLayout:
    """The fields are those of `CellLayout`. None is what has not been taught yet."""

    home: JsonPose | None = None
    table: float | None = None
    workspace: JsonBox | None = None
    keep_out: tuple[JsonBox, ...] | None = None  # empty once the technician has said that there is nothing to avoid
    teaching_spot: JsonArray | None = None
    viewing_distance: float | None = None
    viewing_yaw: float | None = None
    socket_spot: JsonArray | None = None
    free_height: float | None = None
    crossing_height: float | None = None
    sweep_speed: float = SWEEP_SPEED_M_S
    guarded: bool = False
    flange_from_tool: JsonPose = field(default_factory=Pose.identity)  # the TCP that they were taught with

    @staticmethod
    def of(layout: CellLayout) -> TaughtLayout:
        return TaughtLayout(
            **{one.name: vars(layout)[one.name] for one in fields(TaughtLayout) if one.name in vars(layout)}
        )

    @property
    def missing(self) -> list[str]:
        """What no automatic move can do without."""
        needed = self.home, self.table, self.workspace, self.keep_out
        names = "home", "the table", "the workspace box", "the keep-out boxes"
        return [name for name, value in zip(names, needed, strict=True) if value is None]

    @property
    def conflict(self) -> str:
        """How its parts contradict each other, if they do."""
        box, home = self.bounds, self.home
        if home and self.table is not None and home.translation[2] < self.table:
            return f"The table is higher than home. {TABLE_IN_THE_AIR} home."
        if box and box.size.min() < MIN_WORKSPACE_M:
            return f"The workspace box has no room above the table. {TABLE_IN_THE_AIR} a low and a high corner."
        if home and box and not box.contains(home.translation):
            return "Home is outside the workspace box. Teach one of them again."
        if home and any(out.contains(home.translation) for out in self.keep_out or ()):
            return "Home is inside a keep-out box. Teach one of them again."
        return ""

    @property
    def bounds(self) -> Box | None:
        """The workspace box, cut off at the table."""
        if self.workspace is None or self.table is None:
            return self.workspace
        return Box(np.maximum(self.workspace.low, (-np.inf, -np.inf, self.table)), self.workspace.high)

    @property
    def limits(self) -> Limits:
        """As far as they have been taught."""
        return Limits(self.bounds or ANYWHERE, self.keep_out or (), self.guarded)

    def layout(self, abilities: Abilities) -> CellLayout | None:
        """None while something is missing. The board and the socket count as under home until they are taught."""
        home, table, bounds = self.home, self.table, self.bounds
        if home is None or table is None or bounds is None or self.keep_out is None or self.conflict:
            return None
        under_home = np.array([*home.translation[:2], table + PART_CENTRE_HEIGHT_M])
        free = self.free_height if self.free_height is not None else table + PART_CENTRE_HEIGHT_M + PLUG_CLEARANCE_M
        crossing = self.crossing_height if self.crossing_height is not None else table + CROSSING_HEIGHT_M
        return CellLayout(
            home=home,
            table=table,
            workspace=bounds,
            keep_out=self.keep_out,
            tool=abilities.tool.for_tcp(self.flange_from_tool),
            reach=abilities.reach,
            teaching_spot=under_home if self.teaching_spot is None else self.teaching_spot,
            viewing_distance=self.viewing_distance or home.translation[2] - table,
            viewing_yaw=self.viewing_yaw or 0.0,
            socket_spot=under_home if self.socket_spot is None else self.socket_spot,
            free_height=free,
            crossing_height=min(max(crossing, free), bounds.high[2]),
            sweep_speed=self.sweep_speed,
            guarded=self.guarded,
        )

    def with_home(self, base_from_tool: Pose) -> TaughtLayout:
        if self.table is not None and base_from_tool.translation[2] < self.table + MIN_HOME_HEIGHT_M:
            raise BadInput(
                f"The table was taught at Z {1000 * self.table:z.0f} mm, and home must be "
                f"{1000 * MIN_HOME_HEIGHT_M:.0f} mm above it. {TABLE_IN_THE_AIR} home higher up.",
                MotionCause.LAYOUT_INVALID,
            )
        return replace(self, home=base_from_tool)

    def with_table(self, tip: Array) -> TaughtLayout:
        """The TCP touches the table. What has been taught already must bear that out."""
        height, lowest = float(tip[2]), {"home": np.inf, "the socket": np.inf}
        if self.home:
            lowest["home"] = self.home.translation[2] - MIN_HOME_HEIGHT_M
        if self.socket_spot is not None:
            lowest["the socket"] = self.socket_spot[2]
        if names := [name for name, limit in lowest.items() if height > limit]:
            raise BadInput(
                f"The table cannot be at Z {1000 * height:z.0f} mm, since {' and '.join(names)} would not be above it. "
                "Jog down until the tip touches the table.",
                MotionCause.LAYOUT_INVALID,
            )
        return replace(self, table=height)

    def with_keep_out(self, box: Box) -> TaughtLayout:
        """It reaches down through the table, so that no path can lead under it."""
        box = Box(np.array([*box.low[:2], min(box.low[2], self.table or 0.0) - PART_CENTRE_HEIGHT_M]), box.high)
        if box.size.min() < MIN_BOX_M:
            raise BadInput(
                "Those corners are in line. Jog to the opposite corner, along both X and Y.", MotionCause.LAYOUT_INVALID
            )
        return replace(self, keep_out=(*(self.keep_out or ()), box))

    def with_socket(self, tip: Array) -> TaughtLayout:
        """The tip touches the socket's face."""
        return replace(self, socket_spot=tip, free_height=float(tip[2]) + PLUG_CLEARANCE_M)

    def with_board(self, base_from_camera: Pose) -> TaughtLayout:
        """The wrist camera has the middle of the board in the middle of its picture."""
        if self.table is None:
            raise BadInput("Teach the table first.", MotionCause.LAYOUT_INVALID)
        eye, (_, down, ahead) = base_from_camera.translation, base_from_camera.rotation.T
        distance = float((self.table + PART_CENTRE_HEIGHT_M - eye[2]) / ahead[2]) if ahead[2] < -0.5 else 0.0
        if distance < MIN_VIEWING_DISTANCE_M:
            raise BadInput(
                "Jog until the camera looks down at the middle of the board, from 100 mm or more.",
                MotionCause.LAYOUT_INVALID,
            )
        at_no_yaw = pointing_down((0, 0, 0)).rotation[:, 1]
        yaw = float(np.arctan2(np.cross(at_no_yaw, down)[2], at_no_yaw @ down))
        return replace(self, teaching_spot=eye + distance * ahead, viewing_distance=distance, viewing_yaw=yaw)

    def for_tool(self, flange_from_tool: Pose) -> TaughtLayout:
        """For another TCP. The flange keeps its home and, oriented as it is there, its room to move."""
        old_from_new = self.flange_from_tool.inverse() @ flange_from_tool
        if np.allclose(old_from_new.matrix, np.eye(4)):
            return self
        offset = (self.home or pointing_down((0, 0, 0))).rotation @ old_from_new.translation

        def moved(box: Box) -> Box:
            return Box(box.low + offset, box.high + offset)

        def raised(height: float | None) -> float | None:
            return None if height is None else height + float(offset[2])

        return replace(
            self,
            home=self.home and self.home @ old_from_new,
            table=raised(self.table),
            workspace=self.workspace and moved(self.workspace),
            keep_out=self.keep_out and tuple(map(moved, self.keep_out)),
            teaching_spot=self.teaching_spot if old_from_new.distance < MAX_TCP_CHANGE_M else None,
            socket_spot=None if self.socket_spot is None else self.socket_spot + offset,
            free_height=raised(self.free_height),
            crossing_height=raised(self.crossing_height),
            flange_from_tool=flange_from_tool,
        )
