"""What a board file may say. A board's origin is its top left corner, with x across, y down and z into the table."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Annotated, Literal, Self

import cv2
import numpy as np
from pydantic import AfterValidator, BaseModel, ConfigDict, Field, TypeAdapter, ValidationError, model_validator

from core.arrays import Array, Image
from core.calibration.causes import CalibrationCause
from core.errors import BadInput
from core.files import MB, read_json
from core.geometry import Pose

DICTIONARIES = {name.upper(): getattr(cv2.aruco, name) for name in dir(cv2.aruco) if name.startswith("DICT_")}
UNIT_SQUARE = np.array([[0.0, 0], [1, 0], [1, 1], [0, 1]])  # clockwise from the top left, as detectors give corners
MAX_CODES = 1000
MAX_BYTES = MB
MAX_SIDE_MM = 5000  # mm: the largest page of a PDF


def dictionary_named(name: str) -> cv2.aruco.Dictionary:
    return cv2.aruco.getPredefinedDictionary(DICTIONARIES[name.upper()])


def _known(name: str) -> str:
    if name.upper() not in DICTIONARIES:
        raise ValueError(f"{name[:40]!r} is not one of {', '.join(DICTIONARIES)}")
    return name


Length = Annotated[float, Field(ge=0.5, le=MAX_SIDE_MM)]  # the lower bound catches metres given for millimetres
Offset = Annotated[float, Field(ge=-MAX_SIDE_MM, le=MAX_SIDE_MM)]
Squares = Annotated[int, Field(ge=3, le=40)]
Count = Annotated[int, Field(ge=1, le=100)]
Ids = Annotated[tuple[Annotated[int, Field(ge=0)], ...], Field(min_length=1, fail_fast=True)]
DictionaryName = Annotated[str, AfterValidator(_known)]
Text = Annotated[str, Field(min_length=1, max_length=200)]
Layout = Annotated[dict[Text, tuple[Offset, Offset, Offset]], Field(max_length=MAX_CODES)]


class _Board(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class _Chequered(_Board):
    squares: tuple[Squares, Squares]
    square_mm: Length

    @model_validator(mode="after")
    def _printable(self) -> Self:
        _require_printable(max(self.squares) * self.square_mm)
        return self

    @property
    def crossings(self) -> Array:
        """(n, 2) column and row of each inner corner, row by row."""
        columns, rows = self.squares
        return np.mgrid[1:rows, 1:columns][::-1].reshape(2, -1).T

    @property
    def black(self) -> Array:
        """(rows, columns) bool: which squares are black."""
        return np.indices(self.squares[::-1]).sum(axis=0) % 2 == 0


class Chessboard(_Chequered):
    type: Literal["chessboard"] = "chessboard"

    @property
    def symmetric(self) -> bool:
        """Whether it looks the same after half a turn."""
        return sum(self.squares) % 2 == 0


class CharucoBoard(_Chequered):
    type: Literal["charuco"] = "charuco"
    marker_mm: Length
    dictionary: DictionaryName
    legacy: bool = False  # as OpenCV drew it before 4.6: black at the bottom left, not the top left

    @model_validator(mode="after")
    def _fits(self) -> Self:
        if self.marker_mm >= self.square_mm:
            raise ValueError("marker_mm must be less than square_mm")
        _require_ids(self.dictionary, self.squares[0] * self.squares[1] // 2 - 1)
        return self

    @property
    def code_mm(self) -> float:
        return self.marker_mm

    @property
    def black(self) -> Array:
        return super().black[::-1] if self.legacy else super().black

    @property
    def places(self) -> dict[str, Pose]:
        """`board_from_code` by each code's name. A code's frame is a board's, with the origin at its own top left."""
        corners = np.argwhere(~self.black)[:, ::-1] * self.square_mm + (self.square_mm - self.marker_mm) / 2
        return {str(number): _placed(*corner) for number, corner in enumerate(corners)}


class GridBoard(_Board):
    type: Literal["grid"] = "grid"
    markers: tuple[Count, Count]
    marker_mm: Length
    gap_mm: Annotated[float, Field(gt=0, le=MAX_SIDE_MM)]
    dictionary: DictionaryName
    ids: Ids | None = None

    @model_validator(mode="after")
    def _fits(self) -> Self:
        count = self.markers[0] * self.markers[1]
        if self.ids is not None and not len(self.ids) == len(set(self.ids)) == count:
            raise ValueError(f"ids must be {count} different numbers, one for each marker")
        _require_ids(self.dictionary, max(self.ids or [count - 1]))
        _require_printable(max(self.markers) * (self.marker_mm + self.gap_mm) - self.gap_mm)
        return self

    @property
    def code_mm(self) -> float:
        return self.marker_mm

    @property
    def places(self) -> dict[str, Pose]:
        columns, rows = self.markers
        pitch, ids = self.marker_mm + self.gap_mm, self.ids or range(columns * rows)
        return {str(number): _placed(n % columns * pitch, n // columns * pitch) for n, number in enumerate(ids)}


class QrSheet(_Board):
    type: Literal["qr"] = "qr"
    size_mm: Length
    codes: Annotated[dict[Text, tuple[Offset, Offset]], Field(min_length=1, max_length=MAX_CODES)]

    @model_validator(mode="after")
    def _apart(self) -> Self:
        corners = np.array(list(self.codes.values()))
        if (np.abs(corners[:, None] - corners).max(axis=2) < self.size_mm).sum() > len(corners):
            raise ValueError("the codes overlap: their corners must be at least size_mm apart")
        _require_printable(np.ptp(corners, axis=0).max() + self.size_mm)
        return self

    @property
    def code_mm(self) -> float:
        return self.size_mm

    @property
    def places(self) -> dict[str, Pose]:
        return {text: _placed(*corner) for text, corner in self.codes.items()}


class _Loose(_Board):
    """Codes laid flat anywhere on the table. `layout` is worked out from the photos: x and y in mm, then degrees."""

    layout: Layout = {}

    @property
    def places(self) -> dict[str, Pose]:
        return {name: _placed(*place) for name, place in self.layout.items()}


class LooseQr(_Loose):
    type: Literal["loose-qr"] = "loose-qr"
    size_mm: Length

    @property
    def code_mm(self) -> float:
        return self.size_mm


class LooseMarkers(_Loose):
    type: Literal["loose-markers"] = "loose-markers"
    marker_mm: Length
    dictionary: DictionaryName

    @property
    def code_mm(self) -> float:
        return self.marker_mm


LooseBoard = LooseQr | LooseMarkers
QrBoard = QrSheet | LooseQr
CodedBoard = CharucoBoard | GridBoard | QrSheet | LooseBoard
Board = Annotated[Chessboard | CodedBoard, Field(discriminator="type")]
BOARD_ADAPTER: TypeAdapter[Board] = TypeAdapter(Board)


def read_board(path: Path) -> Board:
    return board_from(read_json(path, "board file", MAX_BYTES), path.name)


def board_from(content: object, source: str) -> Board:
    if isinstance(content, dict):  # people write Type, ChArUco and QR
        content = {key.lower(): value for key, value in content.items()}
        content["type"] = str(content.get("type", "")).strip().lower()[:40]
    try:
        return BOARD_ADAPTER.validate_python(content)
    except ValidationError as error:
        faults = "; ".join(
            ": ".join([*map(str, fault["loc"][1:2]), fault["msg"].removeprefix("Value error, ")])
            for fault in error.errors()[:3]
        )
        raise BadInput(
            f"{source} does not describe a board ({faults}). Correct it.", CalibrationCause.BOARD_INVALID
        ) from None


def board_json(board: Board) -> str:
    return json.dumps({"type": board.type} | board.model_dump(mode="json", exclude_defaults=True))


def _require_ids(dictionary: str, highest: int) -> None:
    if highest >= (size := len(dictionary_named(dictionary).bytesList)):
        raise ValueError(f"it needs marker {highest}, but {dictionary} ends at {size - 1}")


def _require_printable(side_mm: float) -> None:
    if side_mm > MAX_SIDE_MM:
        raise ValueError(f"it would be {side_mm / 1000:.1f} m long, and the most is {MAX_SIDE_MM // 1000} m")


def _placed(x_mm: float, y_mm: float, degrees: float = 0.0) -> Pose:
    return Pose.from_rotvec((0, 0, np.radians(degrees)), (x_mm / 1000, y_mm / 1000, 0))


def board_picture(board: Board, px_per_m: float) -> Image:
    """The board in grey, with no margin. The picture's top left corner is the origin, unless codes lie beyond it."""
    from core.calibration.boards.printing import artwork  # which itself needs the boards

    return artwork(board).picture(px_per_m)


_ROUND_THE_PART = [(x, y) for y in (0, 92, 184) for x in (0, 165, 330) if (x, y) != (165, 92)]

STOCK_BOARDS: dict[str, Board] = {
    board.type: board
    for board in list[Board](
        [
            CharucoBoard(squares=(11, 8), square_mm=28, marker_mm=21, dictionary="DICT_5X5_100"),
            GridBoard(markers=(8, 5), marker_mm=36, gap_mm=9, dictionary="DICT_APRILTAG_36h11"),
            QrSheet(size_mm=60, codes={f"Q{n}": corner for n, corner in enumerate(_ROUND_THE_PART)}),
            LooseQr(size_mm=45),
            LooseMarkers(marker_mm=45, dictionary="DICT_5X5_100"),
            Chessboard(squares=(10, 7), square_mm=24),
        ]
    )
}
BOARD_TITLES = {
    "charuco": "ChArUco sheet",
    "grid": "ArUco or AprilTag sheet",
    "qr": "QR sheet",
    "loose-qr": "Loose QR codes",
    "loose-markers": "Loose ArUco or AprilTag markers",
    "chessboard": "Chessboard",
}


def describe_board(board: Board) -> str:
    match board:
        case CharucoBoard():
            sizes = f"{_squares(board)}, markers of {board.marker_mm:g} mm, {board.dictionary}"
        case Chessboard():
            sizes = _squares(board)
        case GridBoard():
            sizes = "{} x {} markers".format(*board.markers)
            sizes += f" of {board.marker_mm:g} mm, {board.gap_mm:g} mm apart, {board.dictionary}"
        case QrSheet():
            sizes = f"{len(board.codes)} of {board.size_mm:g} mm"
        case LooseQr():
            sizes = f"{board.size_mm:g} mm"
        case LooseMarkers():
            sizes = f"{board.marker_mm:g} mm, {board.dictionary}"
    return f"{BOARD_TITLES[board.type]}: {sizes}"


def _squares(board: CharucoBoard | Chessboard) -> str:
    return f"{board.squares[0]} x {board.squares[1]} squares of {board.square_mm:g} mm"
