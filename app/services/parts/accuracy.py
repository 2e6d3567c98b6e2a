"""The pose paper's measure of accuracy: ADD against the pose that the markers give, or ADD-S for a symmetric part."""

from __future__ import annotations

import numpy as np
from scipy.spatial import KDTree

from app.services.parts.live import Followed, Seen
from core.arrays import Array
from core.geometry import Box, Pose, add_error
from core.parts import Symmetry
from core.pose import PoseState

THRESHOLDS = (0.1, 0.01, 0.005, 0.0025)  # shares of d
SAME_POSITION_M, SAME_ROTATION_RAD = 0.001, np.radians(0.2)
MAX_POINTS = 1500  # for ADD-S, which is worked out for every frame


def add_s(measured: Pose, true: Pose, points: Array, symmetry: Symmetry) -> float:
    """ADD-S: the mean distance from each point under one `camera_from_board` to the nearest under the other.

    It starts from the nearest equal pose. Otherwise the gaps between the points would count as error.
    """
    points = points[:: len(points) // MAX_POINTS + 1]
    moved = (true.inverse() @ symmetry.nearest(measured, true)).apply(points)
    return float(KDTree(points).query(moved)[0].mean())


class Accuracy:
    """Of one part, which must lie on its board just as it was taught. A frame where it is not found is a miss."""

    def __init__(self, name: str, part: Followed) -> None:
        self.name, self._model = name, part.model
        self._part_from_board = part.model.frame.board_from_part.inverse()
        self._taught_from = np.array([pose.matrix for pose in part.taught_from]).reshape(-1, 4, 4)
        # d; a box that was dragged larger must not flatter it
        self.diagonal = Box.around(self._part_from_board.apply(part.model.points)).diagonal
        self.errors: list[float] = []  # ADD over d; infinite for a miss
        self.taught_on = self.without_board = 0  # frames left out

    def score(self, seen: Seen) -> None:
        if not (camera_from_board := seen.camera_from_board.get(self.name)):
            self.without_board += 1
        elif self._is_teaching_view(camera_from_board):
            self.taught_on += 1
        else:
            found = (
                one.camera_from_part for one in seen.estimates if (one.part, one.state) == (self.name, PoseState.FOUND)
            )
            nearest = min((self._error(pose, camera_from_board) for pose in found if pose), default=np.inf)
            self.errors.append(nearest / self.diagonal)

    def report(self) -> dict[str, str]:
        errors = np.array(self.errors)
        lines = {"Frames scored": str(len(errors))}
        for share in THRESHOLDS:
            within = f"{100 * np.mean(errors < share):.1f} %" if len(errors) else "-"
            lines[f"Within {share} d ({1000 * share * self.diagonal:.2f} mm)"] = within
        median = np.median(errors) if len(errors) else np.inf
        measure = "ADD-S" if self._model.symmetry else "ADD"
        lines[f"Median {measure}"] = f"{1000 * median * self.diagonal:.3f} mm" if np.isfinite(median) else "-"
        return lines | {"Left out: teaching views": str(self.taught_on), "Left out: no board": str(self.without_board)}

    def _error(self, camera_from_part: Pose, true: Pose) -> float:
        measured, points, symmetry = camera_from_part @ self._part_from_board, self._model.points, self._model.symmetry
        return add_s(measured, true, points, symmetry) if symmetry else add_error(measured, true, points)

    def _is_teaching_view(self, camera_from_board: Pose) -> bool:
        """Told by where it was taken from, which also catches a teaching photo that was renamed or saved again."""
        gaps = self._taught_from - camera_from_board.matrix
        near = np.linalg.norm(gaps[:, :3, 3], axis=1) < SAME_POSITION_M
        return bool(np.any(near & (np.linalg.norm(gaps[:, :3, :3], axis=(1, 2)) < np.sqrt(2) * SAME_ROTATION_RAD)))
