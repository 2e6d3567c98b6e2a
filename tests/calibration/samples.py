"""Hand-eye samples with known truth, made without drawing."""

import numpy as np

from core.calibration import Markers, Mount
from core.calibration.boards import Chessboard, board_poses
from core.calibration.hand_eye import HandEyeSample
from core.geometry import Pose
from core.reconstruction import middle_of
from tests.calibration.scenes import CAMERA

BOARD = Chessboard(squares=(10, 7), square_mm=24)
ON_WRIST = Pose.from_rotvec((0.2, -0.1, 1.5), (0.05, -0.03, 0.04))
BESIDE = Pose.looking_at((1.0, 0.3, 0.8), (0.5, 0, 0.3), (0, 0, -1))
BOARD_POSES = {
    Mount.WRIST: Pose.from_rotvec((np.pi, 0, 0), (0.4, 0.1, 0)),
    Mount.FIXED: Pose.from_rotvec((0.3, 2, -0.4), (0.02, -0.1, 0.08)),
}


def points_of(board):
    return np.pad(board.corners * board.square_mm / 1000, ((0, 0), (0, 1)))


def facing_poses(count, rng, turns=(0.25, 0.25, 0.6), board=BOARD, aside=0.04):
    """`camera_from_board`, facing the camera."""
    to_middle = Pose.from_translation(-middle_of(board))
    shifts = rng.uniform(-1, 1, (count, 3)) * (aside, aside, 0.06) + (0, 0, 0.45)
    return [Pose.from_rotvec(rng.normal(0, turns), shift) @ to_middle for shift in shifts]


def markers_at(camera_from_board, points, rng, noise=0.2, camera=CAMERA):
    return Markers(points, rng.normal(camera.project(camera_from_board.apply(points)), noise), np.zeros((0, 4, 2)))


def flange_for(camera_from_board, camera, mount):
    return mount.carrier_from_stand(BOARD_POSES[mount] @ (camera @ camera_from_board).inverse())


def samples(camera=ON_WRIST, mount=Mount.WRIST, count=14, seed=0, arm_noise=1.0, turns=(0.25, 0.25, 0.6), printed=1.0):
    """`printed` is the board's true size over its stated one."""
    rng, points, made = np.random.default_rng(seed), points_of(BOARD), []
    for number, pose in enumerate(facing_poses(count, rng, turns)):
        markers = Markers(points, markers_at(pose, printed * points, rng).pixels, np.zeros((0, 4, 2)))
        misread = Pose.from_rotvec(rng.normal(0, arm_noise * 9e-5, 3), rng.normal(0, arm_noise * 5e-5, 3))
        made.append(
            HandEyeSample(
                f"{number}.png", flange_for(pose, camera, mount) @ misread, board_poses(markers, CAMERA, BOARD)
            )
        )
    return made


def mm_and_degrees(measured, true):
    gap = true.inverse() @ measured
    return 1000 * gap.distance, np.degrees(gap.angle)
