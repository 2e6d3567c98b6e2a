"""What one cycle has learnt of its parts. Nothing carries over to the next, since hands may move anything between."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from core.devices import Body
from core.geometry import Pose
from core.motion.cell_layout import CalibratedCell
from core.motion.collision import Obstacles
from core.motion.handling.fusion import HeldPart, PoseMeasurement, RestingPart, estimate
from core.motion.handling.workpiece import Workpiece

MAX_GONE = 6  # measurements of parts that have gone since, which still tell of the calibration


class WorldModel:
    """Parts are known by their numbers in the catalog. Of each, one copy at a time is *located*, and steps act on it.

    Every other copy that was seen or put down is an obstacle.
    """

    def __init__(self, calibrated: CalibratedCell, workpieces: Mapping[int, Workpiece]) -> None:
        self.calibrated, self.workpieces, self.tool = calibrated, workpieces, calibrated.tool.bodies
        self._resting: list[RestingPart] = []
        self._located: dict[int, RestingPart] = {}
        self._seen: list[tuple[int, Pose]] = []  # other copies, each with its base_from_part
        self._put_down: list[tuple[int, Pose]] = []
        self._held: HeldPart | None = None
        self.held: int | None = None
        self._refit()

    def is_located(self, part: int) -> bool:
        return part in self._located

    def where(self, part: int) -> Pose:
        """`base_from_part` of one that was located."""
        return self.estimate.base_from_parts[self._resting.index(self._located[part])]

    def seen_from(self, part: int) -> Pose:
        """`base_from_tool` when it was located."""
        return self._located[part].measurement.base_from_tool

    @property
    def tool_from_part(self) -> Pose:
        assert self.estimate.tool_from_part, "the order of the steps was checked"
        return self.estimate.tool_from_part

    @property
    def load(self) -> Body | None:
        return Body(self._held.workpiece.frame.box, self.tool_from_part) if self._held else None

    @property
    def bodies(self) -> list[Body]:
        """All that moves with the arm."""
        return [*self.tool, load] if (load := self.load) else self.tool

    def obstacles(self, but: int | None = None) -> Obstacles:
        """`but` leaves out the located copy of that part."""
        located = [(part, self.where(part)) for part in self._located if part != but]
        parts = [(self.workpieces[part], pose) for part, pose in (*located, *self._seen, *self._put_down)]
        return Obstacles(self.calibrated, parts)

    def searched(self, part: int, base_from_camera: Pose, copies: Sequence[Pose]) -> None:
        """These take the place of what earlier searches found within that picture. What was put down stays."""
        self._unlocate(part)
        camera, camera_from_base = self.calibrated.camera, base_from_camera.inverse()

        def in_picture(pose: Pose) -> bool:
            centre = (camera_from_base @ pose).apply(self.workpieces[part].frame.box.centre)
            pixel = camera.project(centre)[0]
            return bool(centre[2] > 0 and np.all((pixel >= 0) & (pixel < camera.size)))

        self._seen = [(other, pose) for other, pose in self._seen if other != part or not in_picture(pose)]
        taken = [(other, self.where(other)) for other in self._located]
        self._seen += [(part, pose) for pose in copies if not any(self._coincide((part, pose), each) for each in taken)]

    def located(self, part: int, measurement: PoseMeasurement) -> None:
        workpiece = self.workpieces[part]
        self._unlocate(part)
        upright = replace(measurement, base_from_part=workpiece.upright(measurement.base_from_part))
        gone = [each for each in self._resting if each not in self._located.values()]
        self._resting = [*gone[-MAX_GONE:], *self._located.values(), RestingPart(workpiece, upright)]
        self._located[part] = self._resting[-1]
        self._refit()
        here = part, self.where(part)
        self._seen = [each for each in self._seen if not self._coincide(each, here)]
        self._put_down = [each for each in self._put_down if each[0] != part or not self._coincide(each, here)]

    def picked(self, part: int, tool_from_part: Pose) -> None:
        del self._located[part]
        self.held, self._held = part, HeldPart(self.workpieces[part], tool_from_part)
        self._refit()

    def measured(self, measurement: PoseMeasurement) -> None:
        assert self._held, "the order of the steps was checked"
        self._held = replace(self._held, measurements=(*self._held.measurements, measurement))
        self._refit()

    def released(self, base_from_tool: Pose) -> None:
        """What its measurements told of the calibration is kept until the next measurement."""
        if self.held is not None:
            self._put_down.append((self.held, base_from_tool @ self.tool_from_part))
        self.held = self._held = None

    def fell_to(self, base_from_part: Pose) -> None:
        """Of the part that was last released."""
        self._put_down[-1] = self._put_down[-1][0], base_from_part

    def _unlocate(self, part: int) -> None:
        if part in self._located:
            self._seen.append((part, self.where(part)))
            del self._located[part]

    def _coincide(self, one: tuple[int, Pose], other: tuple[int, Pose]) -> bool:
        """Whether the first's centre is in the second's box, so that they are two sightings of one thing."""
        centre = one[1].apply(self.workpieces[one[0]].frame.box.centre)
        return bool(self.workpieces[other[0]].frame.box.contains(other[1].inverse().apply(centre)))

    def _refit(self) -> None:
        self.estimate = estimate(self._resting, self._held, self.calibrated.table)
