"""The touch test and the consistency test, on a taught part."""

from __future__ import annotations

import numpy as np

from app.services.calibration.moves import Outcome
from core.arrays import Array
from core.calibration import Mount
from core.calibration.boards import Board, board_pose, find_markers
from core.calibration.hand_eye import CONSISTENCY_REMEDY, TOUCH_REMEDY, from_median, judge_deviations
from core.errors import BadInput
from core.geometry import Intrinsics, Pose
from core.imaging import Frame
from core.motion import CalibratedCell, MotionCause, Needs
from core.motion.viewing import BoardPoses, Spread, TouchTest, Visits, viewpoints
from core.parts import PartModel
from core.pose import PoseState, Tracker

TOUCH, CONSISTENCY = "Touch test", "Consistency test"
TOUCH_VIEWS, CONSISTENCY_VIEWS = Spread(5, tilt=np.radians(12), roll=np.radians(15), aside=0.07), Spread(20)
CLICK_RADIUS = 0.02  # in focal lengths
NO_PART_IN_SIGHT = "The camera does not find the part. Jog until it is in the middle of the picture."


class PartChecks:
    """An `Analyser` that finds the part and the markers, and the two tests that use it. Slow to make."""

    def __init__(self, name: str, model: PartModel, board: Board, camera: Intrinsics) -> None:
        self.name, self.model, self.camera, self._board = name, model, camera, board
        self._tracker = Tracker({name: model}, camera)
        frame = model.frame
        self.centre, self._corners = (frame.board_from_part.apply(at) for at in (frame.box.centre, frame.box.corners))
        self.point = np.array([*self.centre[:2], self._corners[:, 2].min()])  # on the board; first, the top's middle

    def __call__(self, frame: Frame) -> BoardPoses:
        """Each frame stands alone and without depth, as in the paper."""
        markers, estimate = find_markers(frame.image, self._board), self._tracker.locate(frame.image)[0]
        by_markers = board_pose(markers, self.camera) if markers else None
        if estimate.state is not PoseState.FOUND or not estimate.camera_from_part:
            return BoardPoses(by_markers, None)
        by_part = estimate.camera_from_part @ self.model.frame.board_from_part.inverse()
        return BoardPoses(by_markers, self._nearest(by_part, by_markers or by_part))

    def click(self, pixel: Array, seen: BoardPoses) -> None:
        """Move `point` to the part's surface there."""
        camera_from_board, model = _found(seen), self.model
        ahead = camera_from_board.apply(model.points)
        facing = np.einsum("ij,ij->i", model.normals @ camera_from_board.rotation.T, ahead) < 0
        gaps = np.where(facing, np.linalg.norm(self.camera.project(ahead) - pixel, axis=1), np.inf)
        if gaps.min() > CLICK_RADIUS * self.camera.focal:
            raise BadInput(
                "No taught point of the part is there. Click on the part, where it has print or an edge.",
                MotionCause.TARGET_NOT_SEEN,
            )
        self.point = model.points[gaps.argmin()].astype(float)

    def touch_test(self, calibrated: CalibratedCell, start: Pose, seen: BoardPoses) -> TouchTest:
        """A fixed camera has one view, so the arm goes back to `start`, out of its way, for each touch."""
        poses = (
            self._round(calibrated, start, seen, TOUCH_VIEWS)
            if calibrated.mount is Mount.WRIST
            else [start] * TOUCH_VIEWS.count
        )
        if not seen.by_markers:
            raise BadInput(
                "The camera does not see the board. Leave the part on it, as it lay when it was taught.",
                MotionCause.TARGET_NOT_SEEN,
            )
        return TouchTest(calibrated, start, poses, self, self.point, self._corners)

    def touch_outcome(self, test: TouchTest) -> Outcome:
        deviations = np.array(test.deviations)
        point = 1000 * self.model.frame.board_from_part.inverse().apply(self.point)
        details = {"part": self.name, "point_mm": point.tolist(), "deviations": deviations.tolist()}
        return Outcome(TOUCH, judge_deviations(deviations, test.count, TOUCH_REMEDY), details)

    def consistency_test(self, calibrated: CalibratedCell, start: Pose, seen: BoardPoses) -> Visits:
        """The part lies still under a wrist camera. For a fixed camera, the arm holds it."""
        test = Visits(calibrated, start, self._round(calibrated, start, seen, CONSISTENCY_VIEWS), self)
        test.needs = Needs()
        return test

    def consistency_outcome(self, test: Visits, calibrated: CalibratedCell) -> Outcome:
        still = [
            calibrated.mount.carrier_from_stand(frame_result.base_from_tool)
            @ calibrated.mount_from_camera
            @ frame_result.result.by_part
            for frame_result in test.frame_results
            if frame_result.base_from_tool and frame_result.result.by_part
        ]
        deviations = from_median([self._nearest(pose, still[0]) for pose in still], self.centre)
        details = {"part": self.name, "deviations": deviations.tolist()}
        return Outcome(CONSISTENCY, judge_deviations(deviations, test.count, CONSISTENCY_REMEDY), details)

    def _round(self, calibrated: CalibratedCell, start: Pose, seen: BoardPoses, spread: Spread) -> list[Pose]:
        target = _found(seen) @ Pose.from_translation(self.centre)
        return viewpoints(
            calibrated, start, calibrated.mount, calibrated.mount_from_camera, target, spread, self.camera
        )

    def _nearest(self, pose: Pose, wanted: Pose) -> Pose:
        return self.model.symmetry.nearest(pose, wanted) if self.model.symmetry else pose


def _found(seen: BoardPoses) -> Pose:
    if not seen.by_part:
        raise BadInput(NO_PART_IN_SIGHT, MotionCause.TARGET_NOT_SEEN)
    return seen.by_part
