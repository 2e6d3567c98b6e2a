"""Every pose that a photo of a board allows, and how exactly the photo fixes it."""

from __future__ import annotations

from dataclasses import dataclass, replace

import cv2
import numpy as np

from core.arrays import Array
from core.calibration.boards.detection import NOISE_FLOOR_PX, planar_poses, pose_and_inliers
from core.calibration.boards.kinds import Board, Chessboard
from core.calibration.views import Markers
from core.geometry import Intrinsics, Pose


@dataclass(frozen=True, eq=False)
class BoardPose:
    camera_from_board: Pose
    centre: Array  # (3,) on the board: the middle of the points that were seen
    unit_covariance: (
        Array  # (6, 6) covariance, for a pixel of noise, of a turn about the centre and a shift; camera's axes
    )
    noise: float  # pixels on each axis, going by this photo alone


def board_poses(markers: Markers, camera: Intrinsics, board: Board) -> list[BoardPose]:
    """The likeliest first. A small board may lean either way, and some chessboards look the same when turned."""
    if sure := pose_and_inliers(markers, camera):
        poses, markers = [sure[0]], sure[1]
    else:
        poses = planar_poses(markers, camera)
    found = [_placing(pose, markers, camera) for pose in poses]
    return [
        replace(each, camera_from_board=each.camera_from_board @ rotation, centre=rotation.inverse().apply(each.centre))
        for rotation in _equal_turns(board)
        for each in found
    ]


def _placing(camera_from_board: Pose, markers: Markers, camera: Intrinsics) -> BoardPose:
    centre = markers.points.mean(axis=0)
    offsets, place = (markers.points - centre) @ camera_from_board.rotation.T, camera_from_board.apply(centre)
    pixels, jacobian = cv2.projectPoints(offsets, np.zeros(3), place, camera.matrix, camera.distortion)
    noise = np.sqrt(np.sum((pixels.reshape(-1, 2) - markers.pixels) ** 2) / (markers.pixels.size - 6))
    unit_covariance = np.linalg.inv(jacobian[:, :6].T @ jacobian[:, :6])
    return BoardPose(camera_from_board, centre, unit_covariance, max(float(noise), NOISE_FLOOR_PX))


def _equal_turns(board: Board) -> list[Pose]:
    if not isinstance(board, Chessboard) or not board.symmetric:
        return [Pose.identity()]
    middle = Pose.from_translation([*np.multiply(board.squares, board.square_mm / 2000), 0])
    count = 4 if board.squares[0] == board.squares[1] else 2
    return [middle @ Pose.from_rotvec((0, 0, 2 * np.pi * n / count)) @ middle.inverse() for n in range(count)]
