"""Chessboards and circle grids: finding them whole, and placing their corners and centres to a part of a pixel."""

from __future__ import annotations

from collections.abc import Callable, Iterator

import cv2
import numpy as np

from core.arrays import Array, Image
from core.calibration.boards.codes import WORKING_SIDE_PX
from core.calibration.boards.kinds import Chessboard, CircleGrid
from core.imaging import apply_homography, inside, sampled

WINDOW_SAMPLES = 25  # a side
WINDOW_PX, WINDOW_SQUARES = 14.0, (0.1, 0.3)  # half a side of a corner's window, and its bounds
ITERATIONS = 5
MIN_CONTRAST = 8.0  # grey levels
MIN_SADDLE_NCC = 0.5
MAX_ASYMMETRY = 0.25  # the RMS of a window's odd part over that of its even part
MAX_LAST_STEP_PX = 0.1
MAX_CIRCLE_SAMPLES = 96  # a side

Found = tuple[Array, Array, Array]  # points (n, 2) on the board, their pixels (n, 2), and the outline (4, 2)


class PlaneMap:
    """From a board to its picture near each of some `centres`: a homography, bent as the lens bends what lies near."""

    def __init__(self, points: Array, pixels: Array, centres: Array) -> None:
        self._centres, self._homography = centres, cv2.findHomography(points, pixels)[0]
        offsets = points - centres[:, None]
        squares = (offsets**2).sum(axis=2)
        scale = np.sort(squares, axis=1)[:, min(8, len(points) - 1), None]
        terms = np.dstack([np.ones_like(squares), offsets / np.sqrt(scale)[..., None]])
        weighted = (terms / (1 + (squares / scale) ** 3)[..., None]).transpose(0, 2, 1)
        residuals = pixels - apply_homography(self._homography, points)
        self._bend = np.linalg.solve(weighted @ terms + np.diag([0, 0.05, 0.05]), weighted @ residuals)
        self._bend[:, 1:] /= np.sqrt(scale)[..., None]

    def at(self, offsets: Array) -> Array:
        """The pixels (centres, k, 2) of `offsets` (k, 2) from each centre."""
        flat = apply_homography(self._homography, self._centres[:, None] + offsets)
        return flat + self._bend[:, :1] + offsets @ self._bend[:, 1:]

    @property
    def pixels(self) -> Array:
        return self.at(np.zeros((1, 2)))[:, 0]

    @property
    def axes(self) -> Array:
        """(centres, axis, 2): the pixels that one unit along each of the board's axes makes."""
        return (self.at(1e-3 * np.eye(2)) - self.at(-1e-3 * np.eye(2))) / 2e-3


def refined_corners(
    intensities: Image, pixels: Array, axes: Array, black_above_left: Array, plain_squares: float
) -> tuple[Array, Array]:
    """Better `pixels` (n, 2) for corners where four squares meet, and which of them really are such.

    A corner looks the same after half a turn, whatever the slant, blur, gamma or sharpening. So each moves until its
    window is most nearly point symmetric. The print is plain within `plain_squares` of the corner's two lines.
    """
    half = np.clip(WINDOW_PX / np.linalg.norm(axes, axis=2), *WINDOW_SQUARES)  # (n, axis)
    u, v = np.meshgrid(*[np.linspace(-1, 1, WINDOW_SAMPLES, dtype=np.float32)] * 2)
    spans = axes * half[..., None]
    window = u.reshape(-1, 1) * spans[:, :1] + v.reshape(-1, 1) * spans[:, 1:]
    to_lines = np.minimum(np.abs(u) * half[:, :1, None], np.abs(v) * half[:, 1:, None])
    weights = ((to_lines <= plain_squares) * np.maximum(1.1 - u**2 - v**2, 0)).astype(np.float32)
    weights /= weights.sum(axis=(1, 2), keepdims=True)

    def mean(values: Array) -> Array:
        return (values * weights).sum(axis=(1, 2))

    for _ in range(ITERATIONS):
        patches = sampled(intensities, *(pixels[:, None] + window).transpose(2, 0, 1)).reshape(weights.shape)
        patches = cv2.GaussianBlur(patches.reshape(-1, WINDOW_SAMPLES), (3, 3), 0.7).reshape(weights.shape)
        even, odd = ((patches + sign * patches[:, ::-1, ::-1]) / 2 for sign in (1, -1))
        down, across = np.gradient(even, 2 / (WINDOW_SAMPLES - 1), axis=(1, 2))
        jacobian = np.stack([across, down, u * even, v * even], axis=1).reshape(len(pixels), 4, -1)  # and uneven light
        weighted = jacobian * weights.reshape(len(pixels), 1, -1)
        normal = weighted @ jacobian.transpose(0, 2, 1) + 1e-3 * np.eye(4)
        solution = np.linalg.solve(normal, weighted @ odd.reshape(len(pixels), -1, 1)).transpose(0, 2, 1)
        step = -(solution[..., :2].clip(-0.3, 0.3) @ spans)[:, 0]
        pixels = pixels + step

    even -= mean(even)[:, None, None]
    spread, saddle = np.sqrt(mean(even**2)), mean(even * np.sign(u * v)) * np.where(black_above_left, -1, 1)
    asymmetry = np.sqrt(mean((odd - (solution @ jacobian).reshape(odd.shape)) ** 2))
    clean = (2 * saddle > MIN_CONTRAST) & (saddle > MIN_SADDLE_NCC * spread) & (asymmetry < MAX_ASYMMETRY * spread)
    in_sight = inside(intensities, pixels[:, None] + 0.5 * np.hstack([spans, -spans])).all(axis=1)
    return pixels, clean & in_sight & (np.linalg.norm(step, axis=1) < MAX_LAST_STEP_PX)


def find_chessboard(intensities: Image, board: Chessboard) -> Found | None:
    columns, rows = size = board.squares[0] - 1, board.squares[1] - 1
    finders = (
        lambda small: cv2.findChessboardCornersSB(small, size),
        lambda small: cv2.findChessboardCorners(small, size),
        lambda small: cv2.findChessboardCornersSB(small, size, flags=cv2.CALIB_CB_NORMALIZE_IMAGE),
    )
    corners, black = board.corners.astype(float), board.black[:-1, :-1].ravel()
    for grid in _grids(intensities, size, *finders) if min(size) > 2 else ():
        grid = grid[:, ::-1] if _mirrored(grid) else grid
        # The squares' colours tell a board from itself turned round; a symmetric one may start with a white square.
        for ordered, colours in ((grid, black), (grid[::-1, ::-1], black), (grid, ~black)):
            rough = ordered.reshape(-1, 2)
            pixels, clean = refined_corners(intensities, rough, PlaneMap(corners, rough, corners).axes, colours, 1)
            if clean.sum() > max(len(clean) / 3, columns, rows):
                if _goes_on(intensities, corners, pixels, colours[0]):
                    return None
                return corners[clean] * board.square_mm / 1000, pixels[clean], _outline(ordered)
    return None


def find_circles(intensities: Image, board: CircleGrid) -> Found | None:
    """Dark on light or light on dark."""

    def finder(colour: int, flags: int) -> Callable[[Image], tuple[bool, Array]]:
        settings = cv2.SimpleBlobDetector.Params()
        settings.blobColor, settings.maxArea, settings.minDistBetweenBlobs = colour, WORKING_SIDE_PX**2 / 50, 4
        settings.minArea, settings.minConvexity = 12, 0.87
        flags |= cv2.CALIB_CB_ASYMMETRIC_GRID if board.asymmetric else cv2.CALIB_CB_SYMMETRIC_GRID
        blobs = cv2.SimpleBlobDetector.create(settings)
        return lambda small: cv2.findCirclesGrid(small, board.circles, flags=flags, blobDetector=blobs)

    finders = (finder(colour, flags) for colour in (0, 255) for flags in (0, cv2.CALIB_CB_CLUSTERING))
    centres = board.centres / board.pitch
    for grid in _grids(intensities, board.circles, *finders):
        if _mirrored(grid):
            grid = grid[::-1] if board.asymmetric else grid[:, ::-1]
        rough = grid.reshape(-1, 2)
        plane = PlaneMap(centres, rough, centres)
        pitch_px = np.linalg.norm(plane.axes, axis=2).min(axis=1)
        if (np.linalg.norm(plane.pixels - rough, axis=1) < 0.15 * pitch_px).all():  # clustering can scramble them
            return board.centres, _circle_centres(intensities, plane, rough, pitch_px.max()), _outline(grid)
    return None


def _circle_centres(intensities: Image, plane: PlaneMap, pixels: Array, pitch_px: float) -> Array:
    """Centroids on the board's own plane. That of a circle's picture is not the picture of its centre."""
    line = np.linspace(-0.5, 0.5, int(np.clip(pitch_px, 15, MAX_CIRCLE_SAMPLES)))
    offsets = np.dstack(np.meshgrid(line, line)).reshape(-1, 2)
    radii = np.linalg.norm(offsets := offsets[np.linalg.norm(offsets, axis=1) <= 0.5], axis=1)
    window = plane.at(offsets) - plane.pixels[:, None]
    values = sampled(intensities, *(pixels[:, None] + window).transpose(2, 0, 1))
    ink, paper = (np.median(values[:, where], axis=1, keepdims=True) for where in (radii < 0.08, radii > 0.45))
    cover = np.clip(2 * (values - paper) / (ink - paper + 1e-3) - 0.5, 0, 1) + 1e-9
    return pixels + ((cover @ offsets / cover.sum(axis=1, keepdims=True))[:, None] @ plane.axes)[:, 0]


def _grids(
    intensities: Image, size: tuple[int, int], *finders: Callable[[Image], tuple[bool, Array]]
) -> Iterator[Array]:
    """(rows, columns, 2) pixels from each finder that succeeds. None succeeds on every photo that another does."""
    scale = min(1, WORKING_SIDE_PX / max(intensities.shape))
    if scale * min(intensities.shape) < 32:
        return
    small = cv2.resize(intensities, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    for found, pixels in (find(small) for find in finders):
        if found:
            yield (pixels.reshape(*size[::-1], 2).astype(float) + 0.5) / scale - 0.5


def _goes_on(intensities: Image, corners: Array, pixels: Array, first_black: bool) -> bool:
    """Whether there are more corners along a side: these are then only a part of the board, and may be any part."""
    for axis, end in np.ndindex(2, 2):
        edge = corners[:, axis].max() if end else corners[:, axis].min()
        beyond = corners[corners[:, axis] == edge] + np.eye(2)[axis] * (2 * end - 1)
        plane, black = PlaneMap(corners, pixels, beyond), (beyond.sum(axis=1) % 2 == 0) == first_black
        if refined_corners(intensities, plane.pixels, plane.axes, black, 1)[1].mean() > 0.7:
            return True
    return False


def _mirrored(grid: Array) -> bool:
    return bool(np.linalg.det([grid[0, -1] - grid[0, 0], grid[-1, 0] - grid[0, 0]]) < 0)


def _outline(grid: Array) -> Array:
    return grid[[0, 0, -1, -1], [0, -1, -1, 0]]
