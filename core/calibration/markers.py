"""Finding a board in a picture, and the camera's pose from it."""

from __future__ import annotations

import cv2
import numpy as np

from core.arrays import Image
from core.calibration.boards import UNIT_SQUARE, Board, Chessboard
from core.calibration.codes import read_codes
from core.calibration.views import Markers
from core.geometry import Intrinsics, Pose
from core.images import grey


def find_markers(image: Image, board: Board) -> Markers | None:
    if isinstance(board, Chessboard):
        return None
    places = board.places
    codes = [code for code in read_codes(grey(image), board) if code.name in places]
    if not codes:
        return None
    square = np.c_[UNIT_SQUARE * board.code_mm / 1000, np.zeros(4)]
    outlines = np.array([code.outline for code in codes])
    return Markers(np.vstack([places[code.name].apply(square) for code in codes]), outlines.reshape(-1, 2), outlines)


def board_pose(markers: Markers, camera: Intrinsics) -> Pose | None:
    found, turn, shift, _ = cv2.solvePnPRansac(markers.points, markers.pixels, camera.matrix, camera.distortion)
    return Pose.from_rotvec(turn, shift) if found else None
