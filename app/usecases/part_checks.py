"""The touch test and the consistency test, on a taught part."""

from __future__ import annotations

import numpy as np

from app.usecases.calibration_moves import Outcome
from core.arrays import Array
from core.assembly.activity import Needs
from core.assembly.rig import Rig
from core.assembly.touch_test import TouchTest, TwoWays
from core.assembly.viewpoints import Spread, viewpoints
from core.assembly.visits import Visits
from core.calibration.boards import Board
from core.calibration.markers import board_pose, find_markers
from core.calibration.mount import Mount
from core.calibration.robot_checks import CONSISTENCY_REMEDY, TOUCH_REMEDY, from_median, judged
from core.devices.protocols import Frame
from core.errors import BadInput
from core.geometry import Intrinsics, Pose
from core.pose.model import PartModel
from core.pose.sighting import State
from core.pose.tracker import Tracker

TOUCH, CONSISTENCY = "Touch test", "Consistency test"
TOUCH_VIEWS, CONSISTENCY_VIEWS = Spread(5, tilt=np.radians(12), roll=np.radians(15), aside=0.07), Spread(20)
CLICK_REACH = 0.02  # in focal lengths
NO_PART_IN_SIGHT = "The camera does not find the part. Jog until it is in the middle of the picture."


class PartChecks:
    """An `Analysis` that finds the part and the markers, and the two tests that use it. Slow to make."""

    def __init__(self, name: str, model: PartModel, board: Board, camera: Intrinsics) -> None:
        self.name, self.model, self.camera, self._board = name, model, camera, board
        self._tracker = Tracker({name: model}, camera)
        frame = model.frame
        self.centre, self._corners = (frame.board_from_part.apply(at) for at in (frame.box.centre, frame.box.corners))
        self.point = np.array([*self.centre[:2], self._corners[:, 2].min()])  # on the board; first, the top's middle

    def __call__(self, frame: Frame) -> TwoWays:
        """Each frame stands alone and without depth, as in the paper."""
        markers, sighting = find_markers(frame.image, self._board), self._tracker.locate(frame.image)[0]
        by_markers = board_pose(markers, self.camera) if markers else None
        if sighting.state is not State.FOUND or not sighting.camera_from_part:
            return TwoWays(by_markers, None)
        by_part = sighting.camera_from_part @ self.model.frame.board_from_part.inverse()
        return TwoWays(by_markers, self._nearest(by_part, by_markers or by_part))

    def click(self, pixel: Array, seen: TwoWays) -> None:
        """Move `point` to the part's surface there."""
        camera_from_board, model = _found(seen), self.model
        ahead = camera_from_board.apply(model.points)
        facing = np.einsum("ij,ij->i", model.normals @ camera_from_board.rotation.T, ahead) < 0
        gaps = np.where(facing, np.linalg.norm(self.camera.project(ahead) - pixel, axis=1), np.inf)
        if gaps.min() > CLICK_REACH * self.camera.focal:
            raise BadInput("No taught point of the part is there. Click on the part, where it has print or an edge.")
        self.point = model.points[gaps.argmin()].astype(float)

    def touch_test(self, rig: Rig, start: Pose, seen: TwoWays) -> TouchTest:
        """A fixed camera has one view, so the arm goes back to `start`, out of its way, for each touch."""
        poses = self._round(rig, start, seen, TOUCH_VIEWS) if rig.mount is Mount.WRIST else [start] * TOUCH_VIEWS.count
        if not seen.by_markers:
            raise BadInput("The camera does not see the board. Leave the part on it, as it lay when it was taught.")
        return TouchTest(rig, start, poses, self, self.point, self._corners)

    def touch_outcome(self, test: TouchTest) -> Outcome:
        deviations = np.array(test.deviations)
        point = 1000 * self.model.frame.board_from_part.inverse().apply(self.point)
        details = {"part": self.name, "point_mm": point.tolist(), "deviations": deviations.tolist()}
        return Outcome(TOUCH, judged(deviations, test.count, TOUCH_REMEDY), details)

    def consistency_test(self, rig: Rig, start: Pose, seen: TwoWays) -> Visits:
        """The part lies still under a wrist camera. For a fixed camera, the arm holds it."""
        test = Visits(rig, start, self._round(rig, start, seen, CONSISTENCY_VIEWS), self)
        test.needs = Needs()
        return test

    def consistency_outcome(self, test: Visits, rig: Rig) -> Outcome:
        still = [
            rig.mount.carrier_from_stand(sight.base_from_tool) @ rig.mount_from_camera @ sight.result.by_part
            for sight in test.sights
            if sight.base_from_tool and sight.result.by_part
        ]
        deviations = from_median([self._nearest(pose, still[0]) for pose in still], self.centre)
        details = {"part": self.name, "deviations": deviations.tolist()}
        return Outcome(CONSISTENCY, judged(deviations, test.count, CONSISTENCY_REMEDY), details)

    def _round(self, rig: Rig, start: Pose, seen: TwoWays, spread: Spread) -> list[Pose]:
        target = _found(seen) @ Pose.from_translation(self.centre)
        return viewpoints(rig, start, rig.mount, rig.mount_from_camera, target, spread, self.camera)

    def _nearest(self, pose: Pose, wanted: Pose) -> Pose:
        return self.model.symmetry.nearest(pose, wanted) if self.model.symmetry else pose


def _found(seen: TwoWays) -> Pose:
    if not seen.by_part:
        raise BadInput(NO_PART_IN_SIGHT)
    return seen.by_part
