"""Finding a board's points in a picture."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping

import cv2
import numpy as np

from core.arrays import Array, Image
from core.calibration.boards.code_fit import ANCHORS, fit_code
from core.calibration.boards.codes import Code, read_codes
from core.calibration.boards.kinds import (
    UNIT_SQUARE,
    AprilGrid,
    Board,
    CharucoBoard,
    Chessboard,
    CircleGrid,
    CodedBoard,
    QrBoard,
)
from core.calibration.boards.patterns import PlaneMap, find_chessboard, find_circles, refined_corners
from core.calibration.views import Markers
from core.geometry import Pose
from core.imaging import apply_homography, grey, homography_of, inside

MIN_INLIER_RATIO = 0.75  # of the codes read, that must lie as the board file says
MIN_CORNERS = 6
# Division-model terms for a radius of 1 at the picture's corner: an ordinary lens, a wide one and a fisheye.
ROUGH_DISTORTIONS = 0.0, 0.4, 0.8


def find_markers(image: Image, board: Board) -> Markers | None:
    """Exact points of the board. Loose codes are found only once `board` has their layout."""
    intensities = grey(image)
    if isinstance(board, Chessboard | CircleGrid):
        found = (
            find_circles(intensities, board) if isinstance(board, CircleGrid) else find_chessboard(intensities, board)
        )
        return Markers(_flat(found[0]), found[1], found[2][None]) if found else None
    read = read_codes(intensities, board)
    if isinstance(board, CharucoBoard):
        return _charuco(intensities, board, read)
    codes = _consistent(read, board, intensities.shape)
    anchors = {code.name: pixels for code in codes if (pixels := fit_code(intensities, code)) is not None}
    if anchors and isinstance(board, QrBoard | AprilGrid):
        _add_unread(intensities, board, anchors, codes[0].modules)
    return markers_of(anchors, board) if anchors else None


def measured_codes(image: Image, board: CodedBoard) -> tuple[dict[str, Array], set[str]]:
    """With no use of a layout: the pixels of each code's `ANCHORS`, and the names that several codes bear."""
    intensities = grey(image)
    codes = read_codes(intensities, board)
    repeated = {name for name, count in Counter(code.name for code in codes).items() if count > 1}
    fits = {code.name: fit_code(intensities, code) for code in codes if code.name not in repeated}
    return {name: pixels for name, pixels in fits.items() if pixels is not None}, repeated


def markers_of(anchors: Mapping[str, Array], board: CodedBoard) -> Markers:
    places = board.places
    points = np.vstack([_on_board(ANCHORS, places[name], board) for name in anchors])
    outlines = np.array([apply_homography(homography_of(ANCHORS, pixels), UNIT_SQUARE) for pixels in anchors.values()])
    return Markers(_flat(points), np.vstack(list(anchors.values())), outlines)


def _consistent(read: list[Code], board: CodedBoard, shape: tuple[int, ...]) -> list[Code]:
    """The codes that lie on one board: not misread, and not on a second copy of it in the background."""
    places = board.places
    if len(codes := [code for code in read if code.name in places]) < 2:
        return codes
    points = np.vstack([_on_board(UNIT_SQUARE, places[code.name], board) for code in codes])
    offsets = np.array([code.outline for code in codes]) - np.divide(shape[::-1], 2)
    radii = np.linalg.norm(offsets, axis=2, keepdims=True) / (np.linalg.norm(shape) / 2)
    names, best = {code.name for code in codes}, dict[str, Code]()
    for distortion in ROUGH_DISTORTIONS:
        outlines = offsets / (1 - distortion * radii**2)
        half_side = np.linalg.norm(outlines[:, 0] - outlines[:, 2], axis=1).max() / 3
        _, inliers = cv2.findHomography(points, outlines.reshape(-1, 2), cv2.RANSAC, half_side)
        kept = {code.name: code for code, corners in zip(codes, inliers.reshape(-1, 4), strict=True) if corners.all()}
        if len(best := max(best, kept, key=len)) == len(names):
            break
    return list(best.values()) if len(best) >= MIN_INLIER_RATIO * len(names) else []


def _add_unread(intensities: Image, board: CodedBoard, anchors: dict[str, Array], modules: int) -> None:
    """Fit the codes that were not read, as QR codes are not at a slant, where the layout says that they are."""
    places, before = board.places, 0
    while before < len(anchors) < len(places):
        before, known = len(anchors), markers_of(anchors, board)
        unread = [name for name in places if name not in anchors]
        points = np.vstack([_on_board(UNIT_SQUARE, places[name], board) for name in unread])
        outlines = PlaneMap(known.points[:, :2], known.pixels, points).pixels.reshape(-1, 4, 2)
        for name, outline in zip(unread, outlines, strict=True):
            code = Code(name, outline, modules)
            if inside(intensities, outline).all() and (pixels := fit_code(intensities, code)) is not None:
                anchors[name] = pixels


def _charuco(intensities: Image, board: CharucoBoard, read: list[Code]) -> Markers | None:
    """The markers only say which corner is which; the corners of the squares are the exact points.

    OpenCV's two layouts differ by a shift of one square, so most markers fit both. Those at the rows' ends decide.
    """
    codes = _consistent(read, board, intensities.shape)
    other = board.other_layout if len(codes) < len(read) else None
    if other and len(others := _consistent(read, other, intensities.shape)) > len(codes):
        board, codes = other, others
    if not codes:
        return None
    square, corners, places = board.square_mm / 1000, board.corners, board.places
    outlines = np.array([code.outline for code in codes])
    points = np.vstack([_on_board(UNIT_SQUARE, places[code.name], board) for code in codes]) / square
    plane = PlaneMap(points, outlines.reshape(-1, 2), corners.astype(float))
    plain = 0.35 * (1 - board.marker_mm / board.square_mm)
    pixels, clean = refined_corners(intensities, plane.pixels, plane.axes, board.black[:-1, :-1].ravel(), plain)
    if clean.sum() < MIN_CORNERS or np.linalg.matrix_rank(np.diff(corners[clean], axis=0)) < 2:
        return None
    return Markers(_flat(corners[clean] * square), pixels[clean], outlines, board.legacy)


def _on_board(points: Array, board_from_code: Pose, board: CodedBoard) -> Array:
    """Points (n, 2) of a code, from 0 to 1, in metres on the board."""
    return points @ board_from_code.rotation[:2, :2].T * (board.code_mm / 1000) + board_from_code.translation[:2]


def _flat(points: Array) -> Array:
    return np.column_stack([points, np.zeros(len(points))])
