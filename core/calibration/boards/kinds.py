"""The kinds of board. A board's origin is its top left corner, with x across, y down and z into the table."""

from __future__ import annotations

from functools import lru_cache
from typing import Annotated, Any, ClassVar, Literal, Self

import cv2
import numpy as np
from pydantic import AfterValidator, BaseModel, ConfigDict, Field, model_validator

from core.arrays import Array
from core.geometry import Pose

DICTIONARIES = {name.upper(): getattr(cv2.aruco, name) for name in dir(cv2.aruco) if name.startswith("DICT_")}
UNIT_SQUARE = np.array([[0.0, 0], [1, 0], [1, 1], [0, 1]])  # clockwise from the top left, as detectors give corners
MAX_CODES = 1000
MAX_SIDE_MM = 5000  # the largest page of a PDF


def dictionary_named(name: str) -> cv2.aruco.Dictionary:
    return cv2.aruco.getPredefinedDictionary(DICTIONARIES[name.upper()])


def _known(name: str) -> str:
    if name.upper() not in DICTIONARIES:
        raise ValueError(f"{name[:40]!r} is not one of {', '.join(DICTIONARIES)}")
    return name


Length = Annotated[float, Field(ge=0.5, le=MAX_SIDE_MM)]  # the lower bound catches metres given for millimetres
Gap = Annotated[float, Field(gt=0, le=MAX_SIDE_MM)]
Offset = Annotated[float, Field(ge=-MAX_SIDE_MM, le=MAX_SIDE_MM)]
Squares = Annotated[int, Field(ge=3, le=40)]
Count = Annotated[int, Field(ge=1, le=100)]
Ids = Annotated[tuple[Annotated[int, Field(ge=0)], ...], Field(min_length=1, fail_fast=True)]
DictionaryName = Annotated[str, AfterValidator(_known)]
Text = Annotated[str, Field(min_length=1, max_length=200)]
Layout = Annotated[dict[Text, tuple[Offset, Offset, Offset]], Field(max_length=MAX_CODES)]


class _Board(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    title: ClassVar[str]
    border_modules: ClassVar[int] = 1  # of its markers

    @model_validator(mode="after")
    def _is_sound(self) -> Self:
        self._check()
        if (side_mm := 1000 * np.ptp(self.extent, axis=0).max()) > MAX_SIDE_MM and not isinstance(self, _Loose):
            raise ValueError(f"it would be {side_mm / 1000:.1f} m long, and the most is {MAX_SIDE_MM // 1000} m")
        return self

    @property
    def sizes(self) -> str:
        """In words."""
        raise NotImplementedError

    @property
    def code_mm(self) -> float:
        return getattr(self, "marker_mm", None) or getattr(self, "size_mm", 0.0)

    @property
    def places(self) -> dict[str, Pose]:
        """`board_from_code` by each code's name. A code's frame is a board's, with the origin at its own top left."""
        return {}

    @property
    def extent(self) -> Array:
        """(2, 2): the least and the greatest x and y of its print, in metres."""
        square = np.pad(UNIT_SQUARE * self.code_mm / 1000, ((0, 0), (0, 1)))
        corners = np.vstack([place.apply(square) for place in self.places.values()] or [square])[:, :2]
        return np.array([corners.min(axis=0), corners.max(axis=0)])

    @property
    def gauge(self) -> tuple[str, float]:
        """A length of the print that a rule measures well: in words, and in mm."""
        return "from the left edge of the print to its right edge", 1000 * float(np.ptp(self.extent[:, 0]))

    @property
    def symmetries(self) -> list[Pose]:
        """The rotations after which it looks the same, the identity first."""
        middle, folds = Pose.from_translation([*self.extent.mean(axis=0), 0]), self._folds
        return [middle @ Pose.from_rotvec((0, 0, 2 * np.pi * n / folds)) @ middle.inverse() for n in range(folds)]

    def scaled(self, factor: float) -> Self:
        """As it is when printed so many times its stated size."""
        fields: dict[str, Any] = self.model_dump()
        fields |= {key: round(value * factor, 3) for key, value in fields.items() if key.endswith("_mm")}
        for key in fields.keys() & {"codes", "layout"}:
            fields[key] = {name: (x * factor, y * factor, *rest) for name, (x, y, *rest) in fields[key].items()}
        return self.model_validate(fields)

    @property
    def _folds(self) -> int:
        return 1

    def _check(self) -> None:
        """Raises `ValueError` if its sizes do not fit together."""


class _Chequered(_Board):
    squares: tuple[Squares, Squares]
    square_mm: Length

    @property
    def sizes(self) -> str:
        return f"{self.squares[0]} x {self.squares[1]} squares of {self.square_mm:g} mm"

    @property
    def extent(self) -> Array:
        return np.array([(0, 0), self.squares]) * self.square_mm / 1000

    @property
    def gauge(self) -> tuple[str, float]:
        return f"across all {self.squares[0]} squares of a row", self.squares[0] * self.square_mm

    @property
    def corners(self) -> Array:
        """(n, 2) column and row of each inner corner, row by row."""
        columns, rows = self.squares
        return np.mgrid[1:rows, 1:columns][::-1].reshape(2, -1).T

    @property
    def black(self) -> Array:
        """(rows, columns) bool: which squares are black."""
        return np.indices(self.squares[::-1]).sum(axis=0) % 2 == 0


class Chessboard(_Chequered):
    title = "Chessboard"
    type: Literal["chessboard"] = "chessboard"

    @property
    def _folds(self) -> int:
        return 1 if sum(self.squares) % 2 else 4 if self.squares[0] == self.squares[1] else 2


class CharucoBoard(_Chequered):
    title = "ChArUco sheet"
    type: Literal["charuco"] = "charuco"
    marker_mm: Length
    dictionary: DictionaryName
    legacy: bool = False  # as OpenCV drew it before 4.6: black at the bottom left, not the top left

    @property
    def sizes(self) -> str:
        return f"{super().sizes}, markers of {self.marker_mm:g} mm, {self.dictionary}"

    @property
    def other_layout(self) -> Self | None:
        """The two differ only for an even number of rows."""
        return None if self.squares[1] % 2 else self.model_copy(update={"legacy": not self.legacy})

    @property
    def black(self) -> Array:
        return super().black[::-1] if self.legacy else super().black

    @property
    def places(self) -> dict[str, Pose]:
        corners = np.argwhere(~self.black)[:, ::-1] * self.square_mm + (self.square_mm - self.marker_mm) / 2
        return {str(number): _placed(*corner) for number, corner in enumerate(corners.tolist())}

    def _check(self) -> None:
        if self.marker_mm >= self.square_mm:
            raise ValueError("marker_mm must be less than square_mm")
        _require_ids(self.dictionary, self.squares[0] * self.squares[1] // 2 - 1)


class _Grid(_Board):
    markers: tuple[Count, Count]
    marker_mm: Length
    gap_mm: Gap
    dictionary: DictionaryName

    @property
    def sizes(self) -> str:
        counts = "{} x {} markers".format(*self.markers)
        return f"{counts} of {self.marker_mm:g} mm, {self.gap_mm:g} mm apart, {self.dictionary}"

    def _check(self) -> None:
        _require_ids(self.dictionary, max(map(int, self.places)))


class GridBoard(_Grid):
    title = "ArUco or AprilTag sheet"
    type: Literal["grid"] = "grid"
    ids: Ids | None = None

    @property
    def places(self) -> dict[str, Pose]:
        columns, rows = self.markers
        pitch, ids = self.marker_mm + self.gap_mm, self.ids or range(columns * rows)
        return {str(number): _placed(n % columns * pitch, n // columns * pitch) for n, number in enumerate(ids)}

    def _check(self) -> None:
        count = self.markers[0] * self.markers[1]
        if self.ids is not None and not len(self.ids) == len(set(self.ids)) == count:
            raise ValueError(f"ids must be {count} different numbers, one for each marker")
        super()._check()


class AprilGrid(_Grid):
    """Kalibr's: a black square at each gap's crossing, and tags that count from the bottom left, upside down."""

    title, border_modules = "AprilGrid (Kalibr)", 2
    type: Literal["aprilgrid"] = "aprilgrid"
    dictionary: DictionaryName = "DICT_APRILTAG_36h11"

    @property
    def places(self) -> dict[str, Pose]:
        (columns, rows), pitch = self.markers, self.marker_mm + self.gap_mm
        numbers = range(columns * rows)
        return {str(n): _placed((n % columns + 1) * pitch, (rows - n // columns) * pitch, 180) for n in numbers}

    @property
    def extent(self) -> Array:
        return super().extent + np.array([[-1], [1]]) * self.gap_mm / 1000


class CircleGrid(_Board):
    """As OpenCV counts it: circles in a row, and rows. Staggered rows have their circles two spacings apart."""

    title = "Circle grid"
    type: Literal["circles"] = "circles"
    circles: tuple[Squares, Squares]
    spacing_mm: Length  # from row to row
    asymmetric: bool = False  # every second row is shifted

    @property
    def sizes(self) -> str:
        rows = "staggered rows" if self.asymmetric else "rows"
        return f"{self.circles[0]} x {self.circles[1]} circles in {rows} {self.spacing_mm:g} mm apart"

    @property
    def centres(self) -> Array:
        """(n, 2) metres, row by row. The first is half a spacing from the origin each way."""
        rows, columns = np.indices(self.circles[::-1]).reshape(2, -1)
        across = 2 * columns + rows % 2 if self.asymmetric else columns
        return (np.column_stack([across, rows]) + 0.5) * self.spacing_mm / 1000

    @property
    def pitch(self) -> float:
        """Metres from a centre to the nearest other."""
        return self.spacing_mm / 1000 * (2**0.5 if self.asymmetric else 1)

    @property
    def extent(self) -> Array:
        return np.array([(0, 0), self.centres.max(axis=0) + self.spacing_mm / 2000])

    @property
    def gauge(self) -> tuple[str, float]:
        return "from the top of the first row to the top of the last", (self.circles[1] - 1) * self.spacing_mm

    @property
    def _folds(self) -> int:
        if self.asymmetric:
            return 1 if self.circles[1] % 2 else 2
        return 4 if self.circles[0] == self.circles[1] else 2


class QrSheet(_Board):
    title = "QR sheet"
    type: Literal["qr"] = "qr"
    size_mm: Length
    codes: Annotated[dict[Text, tuple[Offset, Offset]], Field(min_length=1, max_length=MAX_CODES)]

    @property
    def sizes(self) -> str:
        return f"{len(self.codes)} of {self.size_mm:g} mm"

    @property
    def places(self) -> dict[str, Pose]:
        return {text: _placed(*corner) for text, corner in self.codes.items()}

    def _check(self) -> None:
        corners = np.array(list(self.codes.values()))
        if (np.abs(corners[:, None] - corners).max(axis=2) < self.size_mm).sum() > len(corners):
            raise ValueError("the codes overlap: their corners must be at least size_mm apart")


class _Loose(_Board):
    """Codes laid flat anywhere on the table. `layout` is worked out from the photos: x and y in mm, then degrees."""

    layout: Layout = {}

    @property
    def sizes(self) -> str:
        return f"{self.code_mm:g} mm"

    @property
    def places(self) -> dict[str, Pose]:
        return {name: _placed(*place) for name, place in self.layout.items()}

    @property
    def gauge(self) -> tuple[str, float]:
        return "along one side of a code, without its white margin", self.code_mm


class LooseQr(_Loose):
    title = "Loose QR codes"
    type: Literal["loose-qr"] = "loose-qr"
    size_mm: Length


class LooseMarkers(_Loose):
    title = "Loose ArUco or AprilTag markers"
    type: Literal["loose-markers"] = "loose-markers"
    marker_mm: Length
    dictionary: DictionaryName

    @property
    def sizes(self) -> str:
        return f"{super().sizes}, {self.dictionary}"


LooseBoard = LooseQr | LooseMarkers
QrBoard = QrSheet | LooseQr
CodedBoard = CharucoBoard | GridBoard | AprilGrid | QrSheet | LooseBoard
Board = Annotated[Chessboard | CircleGrid | CodedBoard, Field(discriminator="type")]


def describe_board(board: Board) -> str:
    return f"{board.title}: {board.sizes}"


def _require_ids(dictionary: str, highest: int) -> None:
    if highest >= (size := len(dictionary_named(dictionary).bytesList)):
        raise ValueError(f"it needs marker {highest}, but {dictionary} ends at {size - 1}")


@lru_cache(maxsize=4 * MAX_CODES)  # each frame asks for every code's place
def _placed(x_mm: float, y_mm: float, degrees: float = 0.0) -> Pose:
    return Pose.from_rotvec((0, 0, np.radians(degrees)), (x_mm / 1000, y_mm / 1000, 0))
