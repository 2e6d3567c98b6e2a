"""The arm's poses from a CSV file, as a pendant wrote it or a spreadsheet saved it."""

from __future__ import annotations

import csv
import io
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path, PureWindowsPath

import numpy as np

from core.arrays import Array
from core.calibration.causes import CalibrationCause
from core.calibration.hand_eye.conventions import UNIT_TOLERANCE, RotationForm
from core.errors import BadInput
from core.files import MB, read_text
from core.imaging import MAX_FILES, PHOTO_SUFFIXES, by_photo

Line = tuple[int, list[str]]  # its number, and its cells

MAX_BYTES = 2 * MB
HEAD = 50  # lines, among which the header stands
MAX_COLUMNS = 200
DELIMITERS = ";\t,| "
LARGEST = 1e5  # no pose is that many mm or degrees
USUAL_HEADER = "image,x_m,y_m,z_m,rx_rad,ry_rad,rz_rad"
PHOTO_COLUMNS = ("image", "imagename", "imagefile", "photo", "picture", "img", "file", "filename", "name")
# The names of the rotation's columns, and the convention that they state, if they do.
TURN_COLUMNS = {
    ("qw", "qx", "qy", "qz"): RotationForm.WXYZ,
    ("q0", "q1", "q2", "q3"): None,
    ("q1", "q2", "q3", "q4"): None,
    ("w", "p", "r"): RotationForm.FIXED_XYZ,
    ("roll", "pitch", "yaw"): RotationForm.FIXED_XYZ,
    ("o", "a", "t"): RotationForm.ZYZ,
    ("rx", "ry", "rz"): None,
    ("a", "b", "c"): None,
}
UNITS = {"m": "m", "mm": "mm", "rad": "rad", "radians": "rad", "deg": "deg", "degrees": "deg", "°": "deg"}
_UNIT = re.compile(rf"(?<![a-z])({'|'.join(UNITS)})[)\]]?$")
_THOUSANDS_OR_NOT = re.compile(r"[-+]?[1-9]\d{0,2}([.,])\d{3}")


@dataclass(frozen=True)
class Stated:
    """What is said of the numbers. None leaves it to the photos."""

    rotation: RotationForm | None = None
    length: str | None = None
    angle: str | None = None

    def over(self, other: Stated) -> Stated:
        return Stated(self.rotation or other.rotation, self.length or other.length, self.angle or other.angle)


@dataclass(frozen=True, eq=False)
class RobotTable:
    source: str
    names: list[str] | None  # of the photos; None where the rows just follow their order
    numbers: Array  # (n, 6), or (n, 7) with quaternions: x, y, z and the rotation
    stated: Stated

    def rows_for(self, photos: Sequence[str]) -> dict[str, Array]:
        if self.names is None:
            if len(photos) != len(self.numbers):
                raise BadInput(
                    f"{self.source} has {len(self.numbers)} poses for {len(photos)} photos, and does not say which is "
                    "whose. Add a column 'image' with the photos' names.",
                    CalibrationCause.POSES_FILE_INVALID,
                )
            return dict(zip(photos, self.numbers, strict=True))
        return by_photo(dict(zip(self.names, self.numbers, strict=True)), photos, self.source)


@dataclass(frozen=True)
class _Columns:
    photo: int | None
    numbers: list[int]
    width: int
    headings: tuple[str, ...] = ()  # of the numbers' columns
    turn_names: tuple[str, ...] = ()


def read_robot_poses(path: Path, stated: Stated | None = None) -> RobotTable:
    """What is `stated` overrules the header."""
    text = read_text(path, "robot poses file", MAX_BYTES)
    try:
        columns, lines = _laid_out(text)
        in_file = _stated(columns, lines)
        if len(lines) > 1 and _only_units(lines[0], columns):
            lines = lines[1:]
        marks = _decimal_marks(lines, columns)
        numbers = np.array([_numbers(line, columns, marks) for line in lines])
        names = _names(lines, columns)
    except (ValueError, csv.Error) as error:
        raise BadInput(
            f"{path.name} cannot be used as the robot's poses: {error}.", CalibrationCause.POSES_FILE_INVALID
        ) from None
    return RobotTable(path.name, names, numbers, (stated or Stated()).over(in_file))


def _laid_out(text: str) -> tuple[_Columns, list[Line]]:
    """The delimiter is the one that gives a header or, in a file with none, rows of six or seven numbers."""
    for lines in (_lines(text, delimiter) for delimiter in DELIMITERS):
        for _, header in islice(lines, HEAD):
            if columns := _headed(header):
                if rows := _few(line for line in lines if line[1] != header):
                    return columns, rows
                raise ValueError("it has a header, but no poses. Add a row for each photo")
    for delimiter in DELIMITERS:
        _, cells = next(_lines(text, delimiter), (0, [""]))
        named = _number(cells[0]) is None
        if len(cells) - named in (6, 7) and None not in map(_number, cells[named:]):
            columns = _Columns(0 if named else None, list(range(named, len(cells))), len(cells))
            return columns, _few(_lines(text, delimiter))
    raise ValueError(
        f"no line names the columns x, y, z and those of a rotation. Begin it with a header such as {USUAL_HEADER}, "
        "with lengths in m or mm and angles in rad or deg"
    )


def _lines(text: str, delimiter: str) -> Iterator[Line]:
    """Without comments, empty rows, and the empty cells at a row's end."""
    reader = csv.reader(io.StringIO(text.rstrip(), newline=None), delimiter=delimiter, skipinitialspace=True)
    for row in filter(any, reader):
        cells = [cell.strip() for cell in row]
        while cells and not cells[-1]:
            cells.pop()
        if cells and not cells[0].startswith("#"):
            yield reader.line_num, cells


def _few(lines: Iterator[Line]) -> list[Line]:
    if len(rows := list(islice(lines, MAX_FILES + 1))) > MAX_FILES:
        raise ValueError(f"it has over {MAX_FILES:,} rows. Keep only those of the photos")
    return rows


def _headed(cells: list[str]) -> _Columns | None:
    names = [re.sub(r"[\W_]|\bin\b", "", _UNIT.sub("", cell[:80].lower())) for cell in cells[:MAX_COLUMNS]]
    names = [name[1] if name in ("tx", "ty", "tz") else name for name in names]
    turn_names = next((each for each in TURN_COLUMNS if set(each) <= set(names)), None)
    if turn_names is None or not {"x", "y", "z"} <= set(names):
        return None
    wanted = ("x", "y", "z", *turn_names)
    if twice := [name for name in wanted if names.count(name) > 1]:
        raise ValueError(f"it has two columns '{twice[0]}'. Keep only that of the flange's pose")
    places = [names.index(name) for name in wanted]
    photo = next((names.index(name) for name in PHOTO_COLUMNS if name in names), None)
    return _Columns(photo, places, len(cells), tuple(cells[place] for place in places), turn_names)


def _stated(columns: _Columns, lines: list[Line]) -> Stated:
    """A unit may follow a column's name, stand in a row under it, or follow each number."""
    rows = [columns.headings, *([_cell(line, place) for place in columns.numbers] for line in lines)]
    length = _one_unit([_unit(cell) for row in rows for cell in row[:3]], ("m", "mm"))
    angle = _one_unit([_unit(cell) for row in rows for cell in row[3:]], ("rad", "deg"))
    # Many pendants say rx, ry, rz for Euler angles too, but in degrees.
    turn = (
        RotationForm.VECTOR if "rx" in columns.turn_names and angle == "rad" else TURN_COLUMNS.get(columns.turn_names)
    )
    return Stated(turn, length, angle)


def _unit(cell: str) -> str | None:
    found = _UNIT.search(cell[:80].lower())
    return UNITS[found[1]] if found else None


def _one_unit(units: list[str | None], allowed: tuple[str, str]) -> str | None:
    found = set(filter(None, units))
    if len(found) > 1 or not found <= set(allowed):
        raise ValueError(f"it mixes units. Give those columns all in {allowed[0]} or all in {allowed[1]}")
    return next(iter(found), None)


def _only_units(line: Line, columns: _Columns) -> bool:
    cells = [_cell(line, place) for place in columns.numbers]
    return any(map(_unit, cells)) and not any(letter.isdigit() for cell in cells for letter in cell)


def _decimal_marks(lines: list[Line], columns: _Columns) -> set[str]:
    """Those of the numbers that can be read in one way only. No rotation runs into the thousands."""
    lengths = (_bare(_cell(line, place)) for line in lines for place in columns.numbers[:3])
    turns = (_bare(_cell(line, place)) for line in lines for place in columns.numbers[3:])
    clear = [*(cell for cell in lengths if not _THOUSANDS_OR_NOT.fullmatch(cell)), *turns]
    return {max(",.", key=cell.rfind) for cell in clear if "," in cell or "." in cell}


def _numbers(line: Line, columns: _Columns, decimal_marks: set[str]) -> list[float]:
    if len(line[1]) > columns.width:
        raise ValueError(f"line {line[0]} has more cells than there are columns. Use decimal points, or semicolons")
    row: list[float] = []
    for place in columns.numbers:
        if (number := _number(cell := _cell(line, place))) is None:
            found = f"'{cell[:30]}'" if cell else "nothing"
            raise ValueError(f"line {line[0]} has {found} in column {place + 1}. Give a number, or remove the line")
        if len(row) < 3 and (doubtful := _THOUSANDS_OR_NOT.fullmatch(_bare(cell))):
            if len(decimal_marks) != 1:
                raise ValueError(
                    f"'{cell}' in line {line[0]} may be {number:g} or {1000 * number:.0f}. Use one decimal mark "
                    "throughout, and none for the thousands"
                )
            number = number if doubtful[1] in decimal_marks else round(1000 * number)
        row.append(number)
    if len(row) == 7 and abs(np.linalg.norm(row[3:]) - 1) > UNIT_TOLERANCE:
        raise ValueError(
            f"the last four numbers of line {line[0]} are no quaternion, whose length is 1. Correct them, or add a "
            f"header such as {USUAL_HEADER}"
        )
    return row


def _bare(cell: str) -> str:
    return re.sub(r"[\s']", "", _UNIT.sub("", cell[:80].lower()).replace("\N{MINUS SIGN}", "-"))


def _number(cell: str) -> float | None:
    """A lone comma is the decimal mark. Beside a point, whichever comes first groups the thousands."""
    cell = _bare(cell)
    if "," in cell and "." in cell:
        cell = cell.replace(min(",.", key=cell.index), "")
    try:
        number = float(cell.replace(",", "."))
    except ValueError:
        return None
    return number if abs(number) < LARGEST else None


def _names(lines: list[Line], columns: _Columns) -> list[str] | None:
    """From the column that holds file names, whatever its heading, or else from one with a known heading."""
    files = [place for place, cell in enumerate(lines[0][1]) if cell.lower().endswith(PHOTO_SUFFIXES)]
    place = files[0] if files and columns.photo not in files else columns.photo
    if place is None:
        return None
    first_at: dict[str, int] = {}
    for line in lines:
        if not (name := _cell(line, place)):
            raise ValueError(f"line {line[0]} names no photo. Give its file name, or remove the line")
        if "\N{REPLACEMENT CHARACTER}" in PureWindowsPath(name).name:
            raise ValueError(f"the name in line {line[0]} has letters of another encoding. Save it as 'CSV UTF-8'")
        if first_at.setdefault(name, line[0]) != line[0]:
            raise ValueError(f"lines {first_at[name]} and {line[0]} both name {name[:60]}. Keep one")
    return list(first_at)


def _cell(line: Line, place: int) -> str:
    return line[1][place] if place < len(line[1]) else ""
