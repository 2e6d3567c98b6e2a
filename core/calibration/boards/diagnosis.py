"""Why a board is not found: the usual mistakes in describing one are each tried on a few photos."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import cv2

from core.arrays import Image
from core.calibration.boards.detection import find_markers
from core.calibration.boards.kinds import DICTIONARIES, AprilGrid, Board, CircleGrid, GridBoard
from core.calibration.causes import CalibrationCause
from core.errors import BadInput

MIN_POINTS = 12  # one or two codes fit any layout
# Each of OpenCV's smaller ArUco dictionaries is the start of the largest with as many modules.
FAMILIES = [name for name in DICTIONARIES if not name.endswith(("_50", "_100", "_250"))]


def require_described_rightly(images: Sequence[Image], board: Board) -> None:
    """For pictures in which `board` was not found. Raises `BadInput` if most show it mirrored, or another like it."""

    def shown(other: Board, pictures: Sequence[Image] = images) -> bool:
        found = [find_markers(picture, other) for picture in pictures]
        return 2 * sum(len(markers.points) >= MIN_POINTS for markers in found if markers) > len(pictures)

    if board.places and shown(board, [cv2.flip(image, 1) for image in images]):
        raise BadInput(
            "The photos are mirrored, so the markers cannot be read. Switch off the camera's mirror or flip setting, "
            "or print the board the right way round.",
            CalibrationCause.PICTURE_MIRRORED,
        )
    for other, mistake in _mistakes(board):
        if shown(other):
            raise BadInput(
                f"The photos show another board than the one described: {mistake}. Describe it as {other.sizes}.",
                CalibrationCause.BOARD_MISMATCH,
            )


def _mistakes(board: Board) -> Iterator[tuple[Board, str]]:
    fields = board.model_dump()
    for key in fields.keys() & {"squares", "markers", "circles"}:
        across, down = fields[key]
        counts = {(down, across): "the counts across and down are swapped"}
        if key == "squares":
            counts[across + 1, down + 1] = counts[down + 1, across + 1] = "inner corners were counted, not squares"
        if not board.places:  # a part of a board of codes would pass for the whole
            counts[across - 1, down - 1] = "it has one fewer each way"
        yield from ((board.model_copy(update={key: count}), mistake) for count, mistake in counts.items())
    if isinstance(board, CircleGrid):
        other = board.model_copy(update={"asymmetric": not board.asymmetric})
        yield other, "its rows are staggered" if other.asymmetric else "its rows are not staggered"
    if isinstance(board, GridBoard):
        sizes = {key: fields[key] for key in ("markers", "marker_mm", "gap_mm")}
        yield AprilGrid.model_construct(**sizes), "it is Kalibr's AprilGrid, whose type is 'aprilgrid'"
    for name in FAMILIES if "dictionary" in fields else ():
        yield board.model_copy(update={"dictionary": name}), "its markers are of another dictionary"
