"""The requests by which a robot's own program uses the station as its camera. Each gives its answer's numbers."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from app.api import Pegwright
from app.link.causes import LinkCause
from core.calibration import CalibrationCause
from core.calibration.hand_eye import ANGLES, LENGTHS, Convention, RotationForm
from core.calibration.hand_eye.conventions import UNIT_TOLERANCE
from core.errors import BadInput
from core.geometry import Pose

if TYPE_CHECKING:
    from app.services.robot_camera import Grasp, RobotCamera

MAX_REACH_M = 10.0  # beyond it, millimetres have been sent as metres

Fields = Sequence[str]


class Robot:
    """One peer's. No convention is assumed, since a wrong one would give a wrong grasp."""

    def __init__(self, api: Pegwright) -> None:
        self._api = api
        self._convention: Convention | None = None
        self._grasps: list[Grasp] = []
        self._seconds = 0.0

    def convention(self, fields: Fields) -> list[float]:
        self._convention, self._grasps = None, []
        match [field.lower() for field in fields]:
            case [form, length, angle] if form in _FORMS and length in LENGTHS and angle in ANGLES:
                self._convention = Convention(RotationForm(form), length, angle)
                return [0]
        raise malformed()

    def part(self, fields: Fields) -> list[float]:
        self._grasps = []
        name, copies, grasp = (*fields, "", "", "")[:3]
        self._camera.choose(name, int(copies) if copies.isdecimal() else 0 if copies else 1, grasp)
        return [0]

    def find(self, fields: Fields) -> list[float]:
        self._grasps = []
        self._grasps, self._seconds = self._camera.find(self._pose(fields))
        return self.next(())

    def next(self, fields: Fields) -> list[float]:
        if not (self._grasps and self._convention):
            raise BadInput("No further copy was found.", LinkCause.NO_MORE_COPIES)
        grasp = self._grasps.pop(0)
        figures = len(self._grasps), 1000 * grasp.bound_m, 1000 * self._seconds
        return [0, *figures, *self._convention.numbers(grasp.base_from_tool)]

    def begin_hand_eye(self, fields: Fields) -> list[float]:
        self._camera.begin_hand_eye()
        return [0]

    def add_pose(self, fields: Fields) -> list[float]:
        return [0, self._camera.add_hand_eye_pose(self._pose(fields))]

    def solve(self, fields: Fields) -> list[float]:
        with self._api.station.control.as_line():
            verdict = self._camera.finish_hand_eye()
        self._grasps = []
        mm, degrees = (float(figure.value) for figure in verdict.figures[:2])
        return [0 if verdict.passed else CalibrationCause.VERDICT_FAILED, mm, degrees]

    @cached_property
    def _camera(self) -> RobotCamera:
        return self._api.line.robot_camera()

    def _pose(self, fields: Fields) -> Pose:
        """URScript's own p[...] will do."""
        if not (convention := self._convention):
            raise BadInput("Send CONVENTION first.", LinkCause.NO_CONVENTION)
        try:
            row = np.array([float(field.removeprefix("p[").removesuffix("]")) for field in fields])
        except ValueError:
            raise malformed() from None
        if len(row) != 3 + convention.rotation.numbers or not (np.abs(row) < 1e5).all():
            raise malformed()
        if len(row) == 7 and abs(np.linalg.norm(row[3:]) - 1) > UNIT_TOLERANCE:
            raise malformed()
        (pose,) = convention.poses(row[None])
        if np.linalg.norm(pose.translation) > MAX_REACH_M:
            raise malformed()
        return pose


_FORMS = [form for form in RotationForm if form is not RotationForm.MATRIX]
REQUESTS: dict[str, Callable[[Robot, Fields], list[float]]] = {
    "CONVENTION": Robot.convention,
    "PART": Robot.part,
    "FIND": Robot.find,
    "NEXT": Robot.next,
    "HANDEYE_BEGIN": Robot.begin_hand_eye,
    "HANDEYE_POSE": Robot.add_pose,
    "HANDEYE_SOLVE": Robot.solve,
}


def malformed() -> BadInput:
    return BadInput(f"{LinkCause.MALFORMED.summary}.", LinkCause.MALFORMED)
