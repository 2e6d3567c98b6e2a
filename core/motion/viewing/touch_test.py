"""The pose paper's touch test: the tool goes to one point of a part by the markers, and then by the part's own pose."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from core.arrays import Array
from core.calibration.hand_eye import deviation
from core.geometry import Pose
from core.motion.activity import Analyser, Failed, FrameResult, Needs
from core.motion.causes import MotionCause
from core.motion.cell_layout import CalibratedCell, pointing_down, yaw_of
from core.motion.script import Ticks
from core.motion.viewing.visits import Visits

CLEARANCE_M = 0.005  # the tip stops this far above the part
MAX_DISAGREEMENT_M = 0.003  # of the two goals, and of the board below the table: more would use up the clearance
LIFT_M = 0.02  # before each touch, so that the arm makes the whole move both times
APPROACH_SPEED_M_S = 0.03


@dataclass(frozen=True, eq=False)
class BoardPoses:
    """`camera_from_board` for a part that lies on the board as it did when it was taught. None unless it is sure."""

    by_markers: Pose | None
    by_part: Pose | None


class TouchTest(Visits):
    """`analysis` gives a `BoardPoses`. The `point` (3,) and the `corners` (8, 3) of the part's box are on the board."""

    needs = Needs()
    frames = 3  # that are averaged for each touch, since the arm is at rest anyway

    def __init__(
        self,
        calibrated: CalibratedCell,
        start: Pose,
        poses: Sequence[Pose],
        analysis: Analyser,
        point: Array,
        corners: Array,
    ) -> None:
        super().__init__(calibrated, start, poses, analysis)
        self._calibrated, self._point, self._corners = calibrated, point, corners
        self.deviations: list[Array] = []  # of where the arm came to rest the second time from the first

    def after(self, frame_result: FrameResult) -> Ticks[None]:
        frame_results = [frame_result]
        while len(frame_results) < self.frames:
            frame_results.append((yield from self.capture(self._analysis)))
        pairs = [
            (self._calibrated.base_from_camera(each.base_from_tool), each.result)
            for each in frame_results
            if each.base_from_tool and each.result.by_markers and each.result.by_part
        ]
        if len(pairs) < len(frame_results):
            return
        by_markers = _mean([camera @ poses.by_markers for camera, poses in pairs])
        by_part = _mean([camera @ poses.by_part for camera, poses in pairs])
        self._require_safe(by_markers, by_part)
        point, top = by_markers.apply(self._point), by_markers.apply(self._corners)[:, 2].max()
        first = pointing_down((*point[:2], top + CLEARANCE_M), yaw_of(self.start))
        reached = []
        for goal, guide in ((first, "the markers"), (by_part @ by_markers.inverse() @ first, "the part's pose")):
            self.doing = f"Touch {len(self.frame_results)} of {self.count}, by {guide}"
            rise = max(LIFT_M, self._calibrated.crossing_height - goal.translation[2])
            above = Pose.from_translation((0, 0, rise)) @ goal
            yield from self.reach(self._calibrated, above)
            yield from self.reach(self._calibrated, goal, APPROACH_SPEED_M_S)
            reached.append(self.here)
            yield from self.reach(self._calibrated, above)
        self.deviations.append(deviation(reached[1], reached[0], first.inverse().apply(point)))

    def _require_safe(self, by_markers: Pose, by_part: Pose) -> None:
        apart = np.linalg.norm(by_part.apply(self._corners) - by_markers.apply(self._corners), axis=1).max()
        if apart > MAX_DISAGREEMENT_M:
            raise Failed(
                f"The part is {1000 * apart:.1f} mm from where it lay on the board when it was taught. Run this test "
                "straight after teaching, before the part is moved.",
                MotionCause.TARGET_NOT_SEEN,
            )
        if (below := self._calibrated.table - by_markers.apply((*self._point[:2], 0))[2]) > MAX_DISAGREEMENT_M:
            raise Failed(
                f"The camera puts the board {1000 * below:.0f} mm below the table, so the tool might hit the part. "
                "Calibrate the TCP and hand-eye, and teach the table again.",
                MotionCause.LAYOUT_INVALID,
            )


def _mean(poses: Sequence[Pose]) -> Pose:
    """Of poses that differ very little."""
    steps = [poses[0].inverse() @ pose for pose in poses]
    return poses[0] @ Pose.from_rotvec(*np.mean([(step.rotvec, step.translation) for step in steps], axis=0))
