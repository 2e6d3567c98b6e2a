"""What the arm does for hand-eye and for the checks, and what comes of it."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from app.runtime.cell_setup import CellSetup
from core.calibration import BUMP, NO_LOOSE_CODES, CalibrationCause, CalibrationVerdict, Markers, Mount
from core.calibration.boards import Board, BoardPose, Chessboard, LooseBoard, board_poses, find_markers
from core.calibration.hand_eye import HandEyeSample, bump_check, calibrate_hand_eye
from core.errors import BadInput
from core.geometry import Intrinsics, Pose
from core.imaging import Frame
from core.motion import Analyser, FrameResult
from core.motion.viewing import PROBE_ANGLE_RAD, Spread, Visits, probe_poses, viewpoints

HAND_EYE_POSES, BUMP_POSES = Spread(30, roll=np.radians(25), further=0.3, aside=0.8), Spread(8)
LENS_POSES = Spread(20, tilt=np.radians(28), roll=np.radians(15), aside=0.45)
CHESSBOARD_ASIDE = 0.3  # all of it must stay in sight
MAX_ROUGH_SIGMA = 0.1  # of the camera's position, as a share of the board's distance, that keeps the board in sight
NO_BOARD_IN_SIGHT = "The camera does not see the board. Jog until it is in the middle of the picture."


@dataclass(frozen=True, eq=False)
class BoardObservation:
    markers: Markers | None
    poses: list[BoardPose]  # none without a lens
    unseen: str = NO_BOARD_IN_SIGHT  # what to say if there are none

    @property
    def target(self) -> Pose:
        """In the camera's frame: the board's axes, at the middle of what shows of it."""
        if not self.poses:
            raise BadInput(self.unseen, CalibrationCause.BOARD_NOT_FOUND)
        return self.poses[0].camera_from_board @ Pose.from_translation(self.poses[0].centre)


@dataclass(frozen=True, eq=False)
class Outcome:
    """Of a check, for its report."""

    kind: str
    verdict: CalibrationVerdict
    details: dict[str, Any]


class BoardAnalyser:
    """An `Analyser` that finds the board."""

    def __init__(self, board: Board, camera: Intrinsics | None) -> None:
        self._board, self._camera = board, camera

    def __call__(self, frame: Frame) -> BoardObservation:
        board, camera = self._board, self._camera
        if isinstance(board, LooseBoard):
            return BoardObservation(None, [], NO_LOOSE_CODES)
        markers = find_markers(frame.image, board)
        return BoardObservation(markers, board_poses(markers, camera, board) if markers and camera else [])


def why_not_seen(seen: BoardObservation | None) -> str:
    return NO_BOARD_IN_SIGHT if seen is None else "" if seen.poses else seen.unseen


def hand_eye_poses(board: Board) -> Spread:
    """The further the board wanders, the better its positions tell the camera's aim."""
    return replace(HAND_EYE_POSES, aside=CHESSBOARD_ASIDE) if isinstance(board, Chessboard) else HAND_EYE_POSES


def probing(setup: CellSetup, start: Pose, analyser: Analyser) -> Visits:
    return Visits(setup.require_layout(), start, probe_poses(start), analyser)


def visits_round(
    setup: CellSetup, hand_eye: Pose, start: Pose, target: Pose, spread: Spread, analyser: Analyser
) -> Visits:
    """Round a target in the camera's frame. `hand_eye` need only be rough."""
    layout, mount, lens = setup.require_layout(), setup.mount, setup.calibration.camera
    assert lens, "it has located the target"
    if mount is Mount.WRIST:
        hand_eye = setup.calibration.flange_from_tool.inverse() @ hand_eye
    return Visits(layout, start, viewpoints(layout, start, mount, hand_eye, target, spread, lens), analyser)


def sample_of(name: str, frame_result: FrameResult, setup: CellSetup) -> HandEyeSample | None:
    """None unless a `BoardAnalyser` placed the board in it."""
    if not (frame_result.base_from_tool and frame_result.result.poses):
        return None
    return HandEyeSample(
        name, frame_result.base_from_tool @ setup.calibration.flange_from_tool.inverse(), frame_result.result.poses
    )


def samples_of(frame_results: Iterable[FrameResult], setup: CellSetup) -> list[HandEyeSample]:
    return [
        sample
        for n, frame_result in enumerate(frame_results, 1)
        if (sample := sample_of(f"pose {n}", frame_result, setup))
    ]


def rough_hand_eye(probed: Visits, setup: CellSetup) -> Pose:
    """Good enough to plan larger moves with, or refused."""
    try:
        solved = calibrate_hand_eye(samples_of(probed.frame_results, setup), setup.mount)
    except BadInput:
        raise BadInput(
            "The board did not stay in sight, or did not move in the picture. Start with it in the middle, and with "
            f"room round it. For a {setup.mount} camera it must be fixed to the arm's {setup.mount.carrier}.",
            CalibrationCause.BOARD_NOT_FOUND,
        ) from None
    sigma = np.sqrt(solved.fit.covariance.diagonal()[3:].sum())
    worst_deg = max(degrees for _, degrees in solved.residuals.values())
    if sigma > MAX_ROUGH_SIGMA * solved.distance or np.radians(worst_deg) > PROBE_ANGLE_RAD / 2:
        raise BadInput(
            f"The board does not move in the picture as it should for a {setup.mount} camera. Check the mount that is "
            "chosen, the board's size, and that neither camera nor board can slip.",
            CalibrationCause.WRONG_MOUNT,
        )
    return solved.stand_from_camera


def bump_outcome(visits: Visits, setup: CellSetup) -> Outcome:
    assert setup.calibration.hand_eye
    quick = calibrate_hand_eye(samples_of(visits.frame_results, setup), setup.mount)
    return Outcome(BUMP, bump_check(setup.calibration.hand_eye, quick), {})
