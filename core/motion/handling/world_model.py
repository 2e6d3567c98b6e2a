"""What one cycle has learnt of its parts. Nothing carries over to the next, since hands may move anything between."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace

from core.devices import Body
from core.geometry import Pose
from core.motion.cell_layout import CalibratedCell
from core.motion.collision import Obstacles
from core.motion.handling.fusion import HeldPart, PoseMeasurement, RestingPart, estimate
from core.motion.handling.workpiece import Workpiece


class WorldModel:
    """Parts are known by their numbers in the catalog."""

    def __init__(self, calibrated: CalibratedCell, workpieces: Mapping[int, Workpiece]) -> None:
        self.calibrated, self.workpieces, self.tool = calibrated, workpieces, calibrated.tool.bodies
        self._resting: list[RestingPart] = []  # a measurement still tells of the calibration after its part has gone
        self._present: dict[int, int] = {}  # by part, its index in that list
        self._held: HeldPart | None = None
        self._refit()

    def is_located(self, part: int) -> bool:
        return part in self._present

    def where(self, part: int) -> Pose:
        """`base_from_part` of one that was located."""
        return self.estimate.base_from_parts[self._present[part]]

    def seen_from(self, part: int) -> Pose:
        """`base_from_tool` when it was located."""
        return self._resting[self._present[part]].measurement.base_from_tool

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
        return Obstacles(self.calibrated, [(self.workpieces[n], self.where(n)) for n in self._present if n != but])

    def located(self, part: int, measurement: PoseMeasurement) -> None:
        workpiece = self.workpieces[part]
        self._present[part] = len(self._resting)
        self._resting.append(
            RestingPart(workpiece, replace(measurement, base_from_part=workpiece.upright(measurement.base_from_part)))
        )
        self._refit()

    def picked(self, part: int, tool_from_part: Pose) -> None:
        del self._present[part]
        self._held = HeldPart(self.workpieces[part], tool_from_part)
        self._refit()

    def measured(self, measurement: PoseMeasurement) -> None:
        assert self._held, "the order of the steps was checked"
        self._held = replace(self._held, measurements=(*self._held.measurements, measurement))
        self._refit()

    def released(self) -> None:
        """What its measurements told of the calibration is kept until the next measurement."""
        self._held = None

    def _refit(self) -> None:
        self.estimate = estimate(self._resting, self._held, self.calibrated.table)
