"""What one cycle has learnt of its parts. Nothing carries over to the next, since hands may move anything between."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace

from core.arrays import Array
from core.devices import Abilities
from core.geometry import Pose
from core.motion.calibrated_cell import CalibratedCell
from core.motion.collision import Body, Surroundings
from core.motion.handling.fusion import Held, Lying, PoseMeasurement, estimate
from core.motion.handling.part_search import PartFinder
from core.motion.volumes import HOLDERS, TOOLS
from core.motion.workpiece import Workpiece


class WorldModel:
    """Parts are known by their numbers in the catalog."""

    def __init__(
        self, calibrated: CalibratedCell, abilities: Abilities, pieces: Mapping[int, Workpiece], find: PartFinder
    ) -> None:
        self.calibrated, self.abilities, self.pieces, self.find = calibrated, abilities, pieces, find
        self.tool = [Body(box, Pose.identity()) for box in TOOLS[abilities.holds_by]]
        self._lying: list[Lying] = []  # a look still tells of the calibration after its part has gone
        self._still_there: dict[int, int] = {}  # by part, its place in that list
        self._held: Held | None = None
        self._refit()

    def where(self, part: int) -> Pose:
        """`base_from_part` of one that was located."""
        return self.estimate.base_from_parts[self._still_there[part]]

    def seen_from(self, part: int) -> Pose:
        """`base_from_tool` when it was located."""
        return self._lying[self._still_there[part]].look.base_from_tool

    @property
    def tool_from_part(self) -> Pose:
        assert self.estimate.tool_from_part, "the order of the steps was checked"
        return self.estimate.tool_from_part

    @property
    def bodies(self) -> list[Body]:
        """All that moves with the arm."""
        return [*self.tool, Body(self._held.piece.frame.box, self.tool_from_part)] if self._held else self.tool

    @property
    def holder(self) -> Array:
        """Corners (n, 3), in the tool's frame, round the end of the tool, which hides some of a held part."""
        return HOLDERS[self.abilities.holds_by]

    def around(self, but: int | None = None) -> Surroundings:
        return Surroundings(self.calibrated, [(self.pieces[n], self.where(n)) for n in self._still_there if n != but])

    def located(self, part: int, look: PoseMeasurement) -> None:
        piece = self.pieces[part]
        self._still_there[part] = len(self._lying)
        self._lying.append(Lying(piece, replace(look, base_from_part=piece.upright(look.base_from_part))))
        self._refit()

    def picked(self, part: int, tool_from_part: Pose) -> None:
        del self._still_there[part]
        self._held = Held(self.pieces[part], tool_from_part)
        self._refit()

    def measured(self, look: PoseMeasurement) -> None:
        assert self._held, "the order of the steps was checked"
        self._held = replace(self._held, looks=(*self._held.looks, look))
        self._refit()

    def let_go(self) -> None:
        """What the looks at it told of the calibration is kept until the next look."""
        self._held = None

    def _refit(self) -> None:
        self.estimate = estimate(self._lying, self._held, self.calibrated.table)
