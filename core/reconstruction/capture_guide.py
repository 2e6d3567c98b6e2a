"""Guiding the capture of teaching photos: what is wrong with a picture, where to look from next, and when to shoot."""

from __future__ import annotations

from collections import deque
from dataclasses import dataclass
from enum import StrEnum

import cv2
import numpy as np

from core.arrays import Array, Image
from core.calibration import Markers
from core.calibration.boards import (
    Board,
    CharucoBoard,
    Chessboard,
    GridBoard,
    LooseBoard,
    QrSheet,
    board_pose,
    estimate_layout,
    find_markers,
    markers_of,
    measured_codes,
)
from core.geometry import Intrinsics, Pose, evenly, unit_vectors
from core.imaging import grey

JUDGED_SIDE = 1600  # pixels: a larger photo is judged at a reduced size, as it is taught
WIDEST_EDGE = 5.0  # pixels from black to white: a Gaussian blur of about 1.8
CLIPPED, MAX_CLIPPED = 252, 0.01  # a shade, and the share of the board's area that may reach it
MIN_POINTS = 8  # of the board: two codes

RINGS = ((15, 6), (32, 10), (48, 14), (62, 18))  # tilts from straight down in degrees, each with its number of views
COVERS = np.radians(12)  # a photo stands for the views this near it
NEW = np.radians(8)
NEAR_ENOUGH = 3  # degrees from a target
STILL_SECONDS, STILL_DRIFT = 0.4, 0.006  # and how far the board may move meanwhile, as a share of its distance


class Flag(StrEnum):
    MARKERS = "Markers missing"
    BLUR = "Blurred"
    GLARE = "Glare"


REMEDIES = {
    Flag.MARKERS: "Bring more of the board into the picture, sharp and uncovered.",
    Flag.BLUR: "Hold still, focus, or shorten the exposure.",
    Flag.GLARE: "Move the lamp, or shorten the exposure.",
}


@dataclass(frozen=True, eq=False)
class ViewQuality:
    """What one picture is worth for teaching."""

    board: Board  # with the picture's loose codes added to its layout
    markers: Markers | None
    camera_from_board: Pose | None
    flags: tuple[Flag, ...]


def judge_view(image: Image, board: Board, camera: Intrinsics) -> ViewQuality:
    shades = grey(image)
    if isinstance(board, LooseBoard):
        board, markers = _with_codes_in(shades, board, camera)
    else:
        markers = find_markers(shades, board)
    pose = board_pose(markers, camera) if markers else None
    lone_code = isinstance(board, GridBoard | QrSheet) and len(board.places) == 1
    enough = markers and pose and (lone_code or len(markers.points) >= MIN_POINTS)
    return ViewQuality(board, markers, pose, (() if enough else (Flag.MARKERS,)) + _flaws(shades, markers))


def _with_codes_in(shades: Image, board: LooseBoard, camera: Intrinsics) -> tuple[LooseBoard, Markers | None]:
    """A layout grows from picture to picture, each of which must show a code that is already in it."""
    seen, _ = measured_codes(shades, board)
    if not seen or (board.layout and board.layout.keys().isdisjoint(seen)):
        return board, None
    here = estimate_layout(board, [seen], camera, lens_known=True)
    grown = board.model_copy(update={"layout": board.layout | here.layout})
    return grown, markers_of({name: seen[name] for name in here.layout}, grown)


def _flaws(shades: Image, markers: Markers | None) -> tuple[Flag, ...]:
    """Blur is judged on the markers, whose edges are known to be sharp, so a textureless part does not pass for it."""
    outlines = markers.outlines if markers else np.zeros((0, 4, 2))
    if (scale := JUDGED_SIDE / max(shades.shape)) < 1:
        shades, outlines = cv2.resize(shades, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA), outlines * scale
    widths = [_edge_width(shades, outline) for outline in evenly(list(outlines), 7)]
    scene = _cropped(shades, outlines.reshape(-1, 2)) if markers else shades
    blurred = bool(widths) and np.median(widths) > WIDEST_EDGE
    glaring = np.count_nonzero(scene >= CLIPPED) > MAX_CLIPPED * scene.size
    return tuple(flag for flag, raised in ((Flag.BLUR, blurred), (Flag.GLARE, glaring)) if raised)


def _edge_width(shades: Image, outline: Array) -> float:
    """Contrast over the steepest slope, across the worse of a marker's two directions: motion blurs only one."""
    patch = _cropped(shades, outline)
    slopes = np.stack(cv2.spatialGradient(patch), axis=-1).reshape(-1, 2) / 8
    sides = outline[[1, 3]] - outline[0]
    normals = unit_vectors(sides[:, ::-1] * [1, -1])
    black, white = np.percentile(patch, (3, 97))
    return float((white - black) / max(np.percentile(np.abs(slopes @ normals.T), 98, axis=0).min(), 1))


def _cropped(shades: Image, pixels: Array) -> Image:
    left, top = np.clip(pixels.min(axis=0) - 3, 0, np.array(shades.shape[::-1]) - 3).astype(int)
    right, bottom = np.maximum(pixels.max(axis=0) + 4, 3).astype(int)
    return shades[top:bottom, left:right]


def middle_of(board: Board) -> Array:
    """Where the part should stand."""
    if isinstance(board, Chessboard | CharucoBoard):
        return np.append(board.squares, 0) * board.square_mm / 2000
    centre = np.array([1, 1, 0]) * board.code_mm / 2000
    centres = np.array([place.apply(centre) for place in board.places.values()] or [centre])
    return (centres.min(axis=0) + centres.max(axis=0)) / 2


def direction_of(camera_from_board: Pose, middle: Array) -> Array:
    """The unit vector from `middle` to the camera, in the board's frame: straight above is (0, 0, -1)."""
    way = camera_from_board.inverse().translation - middle
    return way / np.linalg.norm(way)


def way_to(target: Array, camera_from_board: Pose, middle: Array) -> str:
    """How to move the camera round the part to a target, as its holder sees it."""
    present = direction_of(camera_from_board, middle)
    degrees = np.degrees(np.arccos(np.clip(target @ present, -1, 1)))
    right, down, _ = camera_from_board.rotation @ (target - present * (target @ present))
    ways = [("right" if right > 0 else "left", abs(right)), ("down" if down > 0 else "up", abs(down))]
    words = " and ".join(word for word, share in ways if share >= 0.4 * max(abs(right), abs(down)))
    return f"{degrees:.0f}° {words}" if degrees >= NEAR_ENOUGH else "here"


def even_targets() -> Array:
    """(48, 3) directions for a camera that can go anywhere."""
    tilts = np.radians([tilt for tilt, count in RINGS for _ in range(count)])
    bearings = np.concatenate([2 * np.pi * np.arange(count) / count for _, count in RINGS])
    return np.column_stack([np.sin(tilts) * np.cos(bearings), np.sin(tilts) * np.sin(bearings), -np.cos(tilts)])


@dataclass(frozen=True, eq=False)
class Dome:
    """The directions to look at the part from, and those that it has been photographed from."""

    targets: Array  # (n, 3)
    taken: Array  # (m, 3)

    @property
    def covered(self) -> Array:
        """(n,) bool"""
        return np.any(self.targets @ self.taken.T > np.cos(COVERS), axis=1)

    def next_target(self, present: Array | None) -> int | None:
        """The open target nearest to the camera's direction, or else the highest. None once all are covered."""
        (left,) = np.nonzero(~self.covered)
        start = np.array([0, 0, -1]) if present is None else present
        return int(left[np.argmax(self.targets[left] @ start)]) if len(left) else None

    def is_new(self, direction: Array) -> bool:
        return not np.any(self.taken @ direction > np.cos(NEW))


class Shutter:
    """Says when to take a photo unasked: the picture has no flag, and the view is new and has been still."""

    def __init__(self) -> None:
        self._recent: deque[tuple[float, Array]] = deque()

    def fires(self, time: float, seen: ViewQuality, dome: Dome, middle: Array) -> bool:
        """Call with each frame, in order. Once it has fired it needs a fresh stretch of stillness."""
        pose = seen.camera_from_board
        if pose is None or seen.flags or not dome.is_new(direction_of(pose, middle)):
            self._recent.clear()
            return False
        distance = float(np.linalg.norm(pose.apply(middle)))
        spots = pose.apply(middle + distance / 3 * np.eye(3)) / distance
        self._recent.append((time, spots))
        while not 0 <= time - self._recent[0][0] <= 3 * STILL_SECONDS or self._drifted(spots):
            self._recent.popleft()
        still = time - self._recent[0][0] >= STILL_SECONDS
        if still:
            self._recent.clear()
        return still

    def _drifted(self, spots: Array) -> bool:
        return any(np.abs(earlier - spots).max() > STILL_DRIFT for _, earlier in self._recent)
