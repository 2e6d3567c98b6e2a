"""The rotations that leave a part as it was."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from core.arrays import Array
from core.geometry import Pose

ROUND = 0
MAX_FOLDS = 36
ROUND_STEPS = 72  # stand in for all the turns of a round part
SAME_ROTATION_RAD = np.radians(3)


@dataclass(frozen=True, eq=False)
class Symmetry:
    """In the board's frame. With one fold and no flip, the part has none."""

    axis: Array  # (3,) unit
    centre: Array  # (3,) on the axis, half way along the part
    folds: int  # or ROUND
    flips: bool = False  # face up is the same as face down
    across: Array = field(default_factory=lambda: np.array([1.0, 0, 0]))  # (3,) unit, square to `axis`: the flip's
    nearly: Symmetry | None = None  # the greater symmetry that only a small feature breaks

    @property
    def matters(self) -> bool:
        """Whether any two poses are equal."""
        return self.folds != 1 or self.flips

    def rotations(self) -> list[Pose]:
        """`board_from_board` for each equal pose, the identity first."""
        steps = self.folds or ROUND_STEPS
        return [self.about_axis(2 * np.pi * step / steps) @ side for side in self._sides() for step in range(steps)]

    def look_alikes(self) -> list[Pose]:
        """The rotations to poses that differ only by a symmetry-breaking feature, one of each set of equal ones."""
        found = [Pose.identity()]
        for relative in self.nearly.rotations() if self.nearly else ():
            if all((known.inverse() @ self.nearest(relative, known)).angle > SAME_ROTATION_RAD for known in found):
                found.append(relative)
        return found[1:]

    def nearest(self, camera_from_board: Pose, wanted: Pose) -> Pose:
        """Of the poses equal to `camera_from_board`, the one turned least from `wanted`. Any frame serves as camera."""
        equals = []
        for side in self._sides():
            relative = (camera_from_board @ side).rotation.T @ wanted.rotation
            twist = np.array(
                [relative[2, 1] - relative[1, 2], relative[0, 2] - relative[2, 0], relative[1, 0] - relative[0, 1]]
            )
            angle = np.arctan2(twist @ self.axis, np.trace(relative) - self.axis @ relative @ self.axis)
            if self.folds != ROUND:
                angle = np.round(angle * self.folds / (2 * np.pi)) * 2 * np.pi / self.folds
            equals.append(camera_from_board @ side @ self.about_axis(angle))
        return max(equals, key=lambda pose: float(np.sum(pose.rotation * wanted.rotation)))

    def about_axis(self, angle: float) -> Pose:
        return rotation_about(self.axis, self.centre, angle)

    def onto_axis(self, point: Array) -> Array:
        return self.centre + self.axis * (self.axis @ (point - self.centre))

    def flip(self) -> Pose:
        return rotation_about(self.across, self.centre, np.pi)

    def moved(self, pose: Pose) -> Symmetry:
        axis, across, nearly = pose.rotation @ self.axis, pose.rotation @ self.across, self.nearly
        return replace(
            self, axis=axis, centre=pose.apply(self.centre), across=across, nearly=nearly and nearly.moved(pose)
        )

    def _sides(self) -> list[Pose]:
        return [Pose.identity(), self.flip()] if self.flips else [Pose.identity()]

    def as_dict(self) -> dict[str, Any]:
        """Of plain values, for JSON."""
        vectors = {name: getattr(self, name).tolist() for name in _VECTORS}
        return vectors | {"folds": self.folds, "flips": self.flips, "nearly": self.nearly and self.nearly.as_dict()}

    @staticmethod
    def from_dict(stored: dict[str, Any]) -> Symmetry:
        axis, centre, across = (np.array(stored[name], float) for name in _VECTORS)
        nearly = Symmetry.from_dict(stored["nearly"]) if stored["nearly"] else None
        return Symmetry(axis, centre, stored["folds"], stored["flips"], across, nearly)


_VECTORS = ("axis", "centre", "across")


def rotation_about(axis: Array, through: Array, angle: float) -> Pose:
    rotation = Pose.from_rotvec(axis * angle).rotation
    return Pose(rotation, through - rotation @ through)
