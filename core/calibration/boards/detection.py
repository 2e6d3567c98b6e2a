"""Finding a board in a picture, and the camera's pose from it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace

import cv2
import numpy as np

from core.arrays import Array, Image
from core.calibration.boards.code_fit import ANCHORS, fit_code
from core.calibration.boards.codes import WORKING_SIDE_PX, Code, read_codes
from core.calibration.boards.kinds import UNIT_SQUARE, Board, CharucoBoard, Chessboard, CodedBoard, LooseQr, QrSheet
from core.calibration.boards.saddle_points import fit_crossings
from core.calibration.views import Markers
from core.geometry import Intrinsics, Pose
from core.imaging import apply_homography, grey, homography_of, inside

MIN_CONSENSUS = 0.75  # the share of the codes read that must lie as the board file says
MIN_CROSSINGS = 6
MIN_TO_OUTVOTE = 12  # points
OUTLIER_FLOOR, OUTLIER_RATIO = 0.15, 4.0  # pixels, and times the median miss
MAX_MISS = 0.002  # median, in focal lengths: more means another lens or a bent board
NOISE_FLOOR_PX = 0.05  # pixels
DECISIVE = 25.0  # in variances: how much worse the board's mirror-image pose must fit
SAME_POSE = np.radians(1)


def find_markers(image: Image, board: Board) -> Markers | None:
    """Exact points of the board. Loose codes are found only once `board` has their layout."""
    intensities = grey(image)
    if isinstance(board, Chessboard):
        return _chessboard(intensities, board)
    read, layouts = read_codes(intensities, board), [board]
    if isinstance(board, CharucoBoard) and board.squares[1] % 2 == 0:
        layouts.append(board.model_copy(update={"legacy": not board.legacy}))
    tries = [(one, _in_agreement([c for c in read if c.name in p], p, one)) for one in layouts for p in [one.places]]
    board, codes = max(tries, key=lambda each: len(each[1]))
    places = board.places
    if not codes:
        return None
    if isinstance(board, CharucoBoard):
        return _charuco(intensities, board, places, codes)
    anchors = {code.name: pixels for code in codes if (pixels := fit_code(intensities, code)) is not None}
    if anchors and isinstance(board, QrSheet | LooseQr):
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


def board_pose(markers: Markers, camera: Intrinsics) -> Pose | None:
    """`camera_from_board`, or None where the markers leave it in doubt."""
    placed = pose_and_inliers(markers, camera)
    return placed[0] if placed else None


def pose_and_inliers(markers: Markers, camera: Intrinsics) -> tuple[Pose, Markers] | None:
    """`camera_from_board`, and the markers less the points that disagree with it."""
    good = _majority(markers, camera)
    for _ in range(5):
        kept = replace(markers, points=markers.points[good], pixels=markers.pixels[good])
        poses = planar_poses(kept, camera)
        if not poses:
            return None
        residuals = _misses(poses[0], markers, camera)
        inliers = residuals <= max(OUTLIER_FLOOR, OUTLIER_RATIO * float(np.median(residuals)))
        if (inliers == good).all() or inliers.sum() < 4:
            break
        good = inliers

    best, other = (float(np.sum(_misses(pose, kept, camera) ** 2)) for pose in poses)
    variance = max(best / (kept.pixels.size - 6), NOISE_FLOOR_PX**2)
    ambiguous = other - best < DECISIVE * variance and (poses[0].inverse() @ poses[1]).angle > SAME_POSE
    return None if ambiguous or np.median(residuals) > MAX_MISS * camera.focal else (poses[0], kept)


def _majority(markers: Markers, camera: Intrinsics) -> Array:
    """A first choice of points. A code that has slipped would drag a fit of them all, and so hide in it."""
    everything = np.ones(len(markers.points), bool)
    if len(everything) < MIN_TO_OUTVOTE:
        return everything
    homography, fits = cv2.findHomography(
        markers.points[:, :2], camera.rays(markers.pixels)[:, :2] * camera.focal, cv2.LMEDS
    )
    return everything if homography is None or fits.sum() < len(everything) / 2 else fits.ravel() > 0


def planar_poses(markers: Markers, camera: Intrinsics) -> list[Pose]:
    """The two poses that a plane's picture allows, the better first."""
    given = markers.points, markers.pixels, camera.matrix, camera.distortion
    _, rotations, translations, _ = cv2.solvePnPGeneric(*given, flags=cv2.SOLVEPNP_IPPE)
    if len(rotations) != 2 or not np.isfinite([rotations, translations]).all():
        return []
    poses = [
        Pose.from_rotvec(*cv2.solvePnPRefineLM(*given, *start)) for start in zip(rotations, translations, strict=True)
    ]
    return sorted(poses, key=lambda pose: float(np.sum(_misses(pose, markers, camera) ** 2)))


def _misses(camera_from_board: Pose, markers: Markers, camera: Intrinsics) -> Array:
    return np.linalg.norm(camera.project(camera_from_board.apply(markers.points)) - markers.pixels, axis=1)


def _in_agreement(codes: list[Code], places: Mapping[str, Pose], board: CodedBoard) -> list[Code]:
    """The codes that lie on one board: not misread, and not on a second copy of it in the background."""
    if len(codes) < 2:
        return codes
    points_2d = np.vstack([_on_board(UNIT_SQUARE, places[code.name], board) for code in codes])
    outlines = np.array([code.outline for code in codes])
    half_side = np.linalg.norm(outlines[:, 0] - outlines[:, 2], axis=1).max() / 3  # room for any lens's bending
    _, fits = cv2.findHomography(points_2d, outlines.reshape(-1, 2), cv2.RANSAC, half_side)
    kept = {code.name: code for code, corners in zip(codes, fits.reshape(-1, 4), strict=True) if corners.all()}
    return list(kept.values()) if len(kept) >= MIN_CONSENSUS * len({code.name for code in codes}) else []


def _add_unread(intensities: Image, board: CodedBoard, anchors: dict[str, Array], modules: int) -> None:
    """Fit the QR codes that are too slanted to decode, where the layout says that they are."""
    places, before = board.places, 0
    while before < len(anchors) < len(places):
        before, known = len(anchors), markers_of(anchors, board)
        unread = [name for name in places if name not in anchors]
        points_2d = np.vstack([_on_board(UNIT_SQUARE, places[name], board) for name in unread])
        outlines = _expected(known.points[:, :2], known.pixels, points_2d)[1].reshape(-1, 4, 2)
        for name, outline in zip(unread, outlines, strict=True):
            if (
                inside(intensities, outline).all()
                and (pixels := fit_code(intensities, Code(name, outline, modules))) is not None
            ):
                anchors[name] = pixels


def _charuco(intensities: Image, board: CharucoBoard, places: Mapping[str, Pose], codes: list[Code]) -> Markers | None:
    """The markers only say which corner is which; the corners of the squares are the exact points."""
    square, crossings = board.square_mm / 1000, board.crossings
    outlines = np.array([code.outline for code in codes])
    points_2d = np.vstack([_on_board(UNIT_SQUARE, places[code.name], board) for code in codes]) / square
    homography, rough = _expected(points_2d, outlines.reshape(-1, 2), crossings)
    reach = 0.35 * (1 - board.marker_mm / board.square_mm)
    pixels, clean = fit_crossings(intensities, homography, crossings, rough, board.black[:-1, :-1].ravel(), reach)
    if clean.sum() < MIN_CROSSINGS or np.linalg.matrix_rank(np.diff(crossings[clean], axis=0)) < 2:
        return None
    return Markers(_flat(crossings[clean] * square), pixels[clean], outlines)


def _chessboard(intensities: Image, board: Chessboard) -> Markers | None:
    columns, rows = (count - 1 for count in board.squares)
    scale = min(1, WORKING_SIDE_PX / max(intensities.shape))
    small = cv2.resize(intensities, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    tries = (cv2.findChessboardCornersSB(small, (columns, rows), flags=f) for f in (0, cv2.CALIB_CB_NORMALIZE_IMAGE))
    corners = next((corners for found, corners in tries if found), None)
    if corners is None:
        return None
    grid = (corners.reshape(rows, columns, 2).astype(float) + 0.5) / scale - 0.5
    if np.linalg.det([grid[0, -1] - grid[0, 0], grid[-1, 0] - grid[0, 0]]) < 0:
        grid = grid[:, ::-1]
    crossings, black = board.crossings, board.black[:-1, :-1].ravel()
    # The squares' colours tell a board from itself turned round; a symmetric one may start with a white square.
    for ordered, colours in ((grid, black), (grid[::-1, ::-1], black), (grid, ~black)):
        rough = ordered.reshape(-1, 2)
        pixels, clean = fit_crossings(
            intensities, cv2.findHomography(crossings, rough)[0], crossings, rough, colours, 0.2
        )
        if clean.sum() > max(len(clean) / 2, columns, rows):
            outline = ordered[[0, 0, -1, -1], [0, -1, -1, 0]]
            return Markers(_flat(crossings[clean] * board.square_mm / 1000), pixels[clean], outline[None])
    return None


def _expected(points_2d: Array, pixels: Array, wanted: Array) -> tuple[Array, Array]:
    """The homography from `spots` to `pixels`, and the pixels of `wanted`, bent by the lens as those nearby are."""
    homography = cv2.findHomography(points_2d, pixels)[0]
    nearness = 1 / (((wanted[:, None] - points_2d) ** 2).sum(axis=2) ** 2 + 1e-15)
    distortion = nearness @ (pixels - apply_homography(homography, points_2d)) / nearness.sum(axis=1, keepdims=True)
    return homography, apply_homography(homography, wanted) + distortion


def _on_board(points_2d: Array, board_from_code: Pose, board: CodedBoard) -> Array:
    """Spots (n, 2) of a code, from 0 to 1, in metres on the board."""
    return points_2d @ board_from_code.rotation[:2, :2].T * (board.code_mm / 1000) + board_from_code.translation[:2]


def _flat(points_2d: Array) -> Array:
    return np.column_stack([points_2d, np.zeros(len(points_2d))])
