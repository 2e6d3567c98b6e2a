"""A taught part, as picking and placing need it: all in the part's own frame."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from core.arrays import Array
from core.geometry import Pose
from core.parts import PartFrame, Symmetry

if TYPE_CHECKING:
    from core.parts import PartModel

BASE_FROM_LEVEL_BOARD = Pose.from_rotvec((np.pi, 0, 0))  # a board's z points into the table
MAX_POINTS = 3000
STANCE_TOLERANCE = 0.01, np.radians(6)  # m and rad


@dataclass(frozen=True, eq=False)
class Workpiece:
    name: str
    frame: PartFrame
    surface: Array  # (n, 3)
    symmetry: Symmetry | None = None  # in the board's frame, as the model keeps it

    @staticmethod
    def of(name: str, model: PartModel) -> Workpiece:
        points = model.points[:: len(model.points) // MAX_POINTS + 1]
        return Workpiece(name, model.frame, model.frame.board_from_part.inverse().apply(points), model.symmetry)

    @cached_property
    def symmetries(self) -> list[Pose]:
        """`part_from_part` for each pose that cannot be told from the taught one."""
        board_from_part = self.frame.board_from_part
        rotations = self.symmetry.rotations() if self.symmetry else [Pose.identity()]
        return [board_from_part.inverse() @ rotation @ board_from_part for rotation in rotations]

    @cached_property
    def foot(self) -> Pose:
        """`part_from_foot`, which goes on a seat: the origin, moved onto the axis of symmetry if there is one."""
        if not (symmetry := self.symmetry) or symmetry.folds == 1:
            return Pose.identity()
        board_from_part = self.frame.board_from_part
        on_axis = symmetry.onto_axis(board_from_part.translation)
        return Pose.from_translation(board_from_part.inverse().apply(on_axis))

    def nearest(self, base_from_part: Pose, wanted: Pose) -> Pose:
        """The equivalent pose that is rotated least from `wanted`."""
        if not self.symmetry:
            return base_from_part
        part_from_board = self.frame.board_from_part.inverse()
        equal = self.symmetry.nearest(base_from_part @ part_from_board, wanted @ part_from_board)
        return equal @ self.frame.board_from_part

    def upright(self, base_from_part: Pose) -> Pose:
        """The equivalent pose that stands most nearly as the part was taught."""
        return self.nearest(base_from_part, BASE_FROM_LEVEL_BOARD @ self.frame.board_from_part)

    def stands_on(self, base_from_part: Pose, table: float) -> bool:
        """As it was taught, rather than on something else or in another way."""
        height, levelling = self.stance(base_from_part)
        return bool(abs(height - table) < STANCE_TOLERANCE[0] and np.linalg.norm(levelling) < STANCE_TOLERANCE[1])

    def stance(self, base_from_part: Pose) -> tuple[float, Array]:
        """The height of what it stands on, if it stands as taught, and the rotation (3,) that would make that level."""
        base_from_board = base_from_part @ self.frame.board_from_part.inverse()
        beneath = self.frame.board_from_part.apply(self.frame.box.centre) * (1, 1, 0)
        down = base_from_board.rotation[:, 2]
        axis = np.cross(down, (0, 0, -1))
        tilt = np.arctan2(np.linalg.norm(axis), -down[2])
        return float(base_from_board.apply(beneath)[2]), tilt * axis / max(float(np.linalg.norm(axis)), 1e-12)
