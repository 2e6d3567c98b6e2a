"""What the API offers for checking a calibration: the bump check, the touch test and the consistency test."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from app.services.calibration.moves import (
    BUMP_POSES,
    BoardAnalyser,
    BoardObservation,
    Outcome,
    bump_outcome,
    probing,
    rough_hand_eye,
    visits_round,
)
from app.services.calibration.part_checks import PartChecks
from app.services.calibration.service import CalibrationService
from app.services.session import Service
from core.calibration import Mount
from core.errors import BadInput
from core.geometry import Pose
from core.motion import MotionCause
from core.motion.viewing import BoardPoses, Visits
from database import Part


@dataclass(frozen=True, eq=False)
class Check:
    """Let the station run its `visits`, then give it to `finish`."""

    visits: Visits
    evaluate: Callable[[], Outcome | None]


class CheckService(Service):
    """Each check is planned from what its analyser sees with the arm at rest."""

    _rough: tuple[int | None, Pose] | None = None  # a hand-eye, with the version that it stands in for

    def board_analyser(self) -> BoardAnalyser:
        return BoardAnalyser(self._session.station.board, self._session.station.setup.calibration.camera)

    def part_analyser(self, part: Part) -> PartChecks | None:
        """Slow. None without a lens, or for a part that has not been built."""
        station = self._session.station
        if not (part.build and (camera := station.setup.calibration.camera)):
            return None
        return PartChecks(part.name, self._catalog.parts.model(part.id), station.board, camera)

    def bump(self, analyser: BoardAnalyser, seen: BoardObservation) -> Check:
        """A hand-eye that is borrowed or in doubt plans no move. A first check then only finds the board without it."""
        setup, start = self._session.station.setup, self._session.station.status().base_from_tool

        def keep_rough() -> None:
            self._rough = setup.version, rough_hand_eye(probe, setup)

        rough = self._rough[1] if self._rough and self._rough[0] == setup.version else None
        if not (hand_eye := rough if setup.unchecked else setup.calibration.hand_eye):
            return Check(probe := probing(setup, start, analyser), keep_rough)
        visits = visits_round(setup, hand_eye, start, seen.target, BUMP_POSES, analyser)
        return Check(visits, partial(bump_outcome, visits, setup))

    def touch(self, analyser: PartChecks, seen: BoardPoses) -> Check:
        station = self._session.station
        test = analyser.touch_test(station.require_calibrated(), station.status().base_from_tool, seen)
        return Check(test, partial(analyser.touch_outcome, test))

    def consistency(self, analyser: PartChecks, seen: BoardPoses) -> Check:
        station, calibrated = self._session.station, self._session.station.require_calibrated()
        if reason := self.why_no_consistency:
            raise BadInput(reason, MotionCause.GRIPPER_EMPTY)
        test = analyser.consistency_test(calibrated, station.status().base_from_tool, seen)
        return Check(test, partial(analyser.consistency_outcome, test, calibrated))

    @property
    def why_no_consistency(self) -> str:
        station = self._session.station
        held = station.setup.mount is Mount.WRIST or (station.gripper and station.gripper.holding())
        return "" if held else "A fixed camera watches the arm rotate the part. Put the part on the tool first."

    def finish(self, check: Check) -> Outcome | None:
        """Saves its report. None if it has only found the board, and `bump` must be planned again."""
        if outcome := check.evaluate():
            self._rough = None
            CalibrationService(self._session).save_report(outcome.kind, outcome.verdict, outcome.details)
        return outcome
