"""Calibrating a camera's lens, and its place on or beside the arm, from photos."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from core.calibration import NO_BOARD, NO_MARKERS, NO_POSE, Markers, Mount, same_sized
from core.calibration.boards import Board, CharucoBoard, LooseBoard, board_poses, find_markers
from core.calibration.hand_eye import Convention, HandEyeSample, RobotTable, samples_from
from core.errors import BadInput
from core.geometry import Intrinsics, evenly
from core.imaging import Photo
from core.progress import Progress

LAYOUT_PHOTOS = 5
LEFT_OUT = "it shows too little of the board, disagrees with the rest, or is one of more than are needed"
NO_LOOSE_CODES = "Calibration needs a board of known layout, not loose codes. Use a ChArUco sheet."
NO_ROW = "the robot's poses have no row for it"


@dataclass(frozen=True, eq=False)
class BoardDetections:
    size: tuple[int, int]
    markers: dict[str, Markers]  # by the photo's name
    set_aside: dict[str, str]  # why, likewise


@dataclass(frozen=True, eq=False)
class Tabled:
    samples: list[HandEyeSample]
    convention: Convention
    markers: dict[str, Markers]
    set_aside: dict[str, str]


def detect_boards(
    photos: Sequence[Photo], board: Board, camera: Intrinsics | None, progress: Progress
) -> BoardDetections:
    """The board in each photo. Raises `BadInput` if none shows it."""
    if isinstance(board, LooseBoard):
        raise BadInput(NO_LOOSE_CODES)
    size, load = same_sized(photos, camera)
    board = as_printed(board, photos)
    found = progress.map(lambda photo: find_markers(load(photo), board), photos, "Finding the board")
    if not any(found):
        raise BadInput(NO_BOARD)
    markers = {photo.name: each for photo, each in zip(photos, found, strict=True) if each}
    return BoardDetections(size, markers, {photo.name: NO_MARKERS for photo in photos if photo.name not in markers})


def layouts(board: Board) -> list[Board]:
    """OpenCV 4.6 changed how a ChArUco board with an even number of rows is drawn, and few know which they have."""
    if isinstance(board, CharucoBoard) and board.squares[1] % 2 == 0:
        return [board, board.model_copy(update={"legacy": not board.legacy})]
    return [board]


def as_printed(board: Board, photos: Sequence[Photo]) -> Board:
    if len(both := layouts(board)) == 1:
        return board
    images = (photo.load() for photo in evenly(photos, LAYOUT_PHOTOS))
    points = [[len(seen.points) if (seen := find_markers(image, each)) else 0 for each in both] for image in images]
    return both[np.sum(points, axis=0).argmax()]


def tabled_samples(
    photos: Sequence[Photo], board: Board, camera: Intrinsics, table: RobotTable, mount: Mount, progress: Progress
) -> Tabled:
    """Pairs the photos with the table's rows, in the convention that fits."""
    rows = table.rows_for([photo.name for photo in photos])
    seen = detect_boards([photo for photo in photos if photo.name in rows], board, camera, progress)
    found = {name: each for name, markers in seen.markers.items() if (each := board_poses(markers, camera, board))}
    samples, convention = samples_from(rows, found, table.stated, mount)
    unused = [photo.name for photo in photos if photo.name not in found]
    set_aside = {name: seen.set_aside.get(name, NO_POSE) if name in rows else NO_ROW for name in unused}
    return Tabled(samples, convention, seen.markers, set_aside)
