"""The arm's poses from a CSV file, as a pendant wrote it or a spreadsheet saved it."""

from __future__ import annotations

import csv
import io
import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath

import numpy as np

from core.arrays import Array
from core.calibration.conventions import UNIT_TOLERANCE, Turn
from core.calibration.text_file import read_text
from core.errors import BadInput

Line = tuple[int, list[str]]  # its number, and its cells

MOST_CHARACTERS = 2_000_000
LARGEST = 1e5  # no pose is that many mm or degrees
USUAL_HEADER = "image,x_m,y_m,z_m,rx_rad,ry_rad,rz_rad"
PHOTO_COLUMNS = ("image", "imagename", "imagefile", "photo", "picture", "img", "file", "filename", "name")
# The names of the rotation's columns, and the convention that they state, if they do.
TURN_COLUMNS = {
    ("qw", "qx", "qy", "qz"): Turn.WXYZ,
    ("q0", "q1", "q2", "q3"): None,
    ("q1", "q2", "q3", "q4"): None,
    ("w", "p", "r"): Turn.FIXED_XYZ,
    ("roll", "pitch", "yaw"): Turn.FIXED_XYZ,
    ("o", "a", "t"): Turn.ZYZ,
    ("rx", "ry", "rz"): None,
    ("a", "b", "c"): None,
}
UNITS = {"m": "m", "mm": "mm", "rad": "rad", "radians": "rad", "deg": "deg", "degrees": "deg", "°": "deg"}
_UNIT = re.compile(rf"(?<![a-z])({'|'.join(UNITS)})[)\]]?$")


@dataclass(frozen=True)
class Stated:
    """What is said of the numbers. None leaves it to the photos."""

    turn: Turn | None = None
    length: str | None = None
    angle: str | None = None

    def over(self, other: Stated) -> Stated:
        return Stated(self.turn or other.turn, self.length or other.length, self.angle or other.angle)


@dataclass(frozen=True, eq=False)
class RobotTable:
    source: str
    names: list[str] | None  # of the photos; None where the rows just follow their order
    numbers: Array  # (n, 6), or (n, 7) with quaternions: x, y, z and the rotation
    stated: Stated

    def rows_for(self, photos: Sequence[str]) -> dict[str, Array]:
        """A photo may be named in any case, with a folder before it or with no suffix."""
        if self.names is None:
            if len(photos) != len(self.numbers):
                raise BadInput(
                    f"{self.source} has {len(self.numbers)} poses for {len(photos)} photos, and does not say which is "
                    "whose. Add a column 'image' with the photos' names."
                )
            return dict(zip(photos, self.numbers, strict=True))
        rows = dict(zip(self.names, self.numbers, strict=True))
        keys = {photo: [key for key in (_key(photo), _key(Path(photo).stem)) if key in rows] for photo in photos}
        matched = {photo: rows[found[0]] for photo, found in keys.items() if found}
        if not matched:
            raise BadInput(
                f"{self.source} names none of the photos: it has '{self.names[0][:60]}', and they are named like "
                f"'{photos[0]}'. Put their file names in its column 'image'."
            )
        return matched


@dataclass(frozen=True)
class _Columns:
    photo: int | None
    numbers: list[int]
    width: int
    headings: tuple[str, ...] = ()  # of the numbers' columns
    turn_names: tuple[str, ...] = ()


def read_robot_csv(path: Path, stated: Stated | None = None) -> RobotTable:
    """What is `stated` overrules the header."""
    text = read_text(path, "robot poses file")
    try:
        if len(text) > MOST_CHARACTERS:
            raise ValueError(f"it is over {MOST_CHARACTERS // 10**6} MB, far more than the poses of a calibration")
        columns, lines = _laid_out(text)
        in_file = _stated(columns, lines)
        if len(lines) > 1 and all(_unit(cell := _cell(lines[0], n)) and _number(cell) is None for n in columns.numbers):
            lines = lines[1:]  # a row of units
        numbers = np.array([_numbers(line, columns) for line in lines])
        names = None if columns.photo is None else _names(lines, columns.photo)
    except (ValueError, csv.Error) as error:
        raise BadInput(f"{path.name} cannot be used as the robot's poses: {error}.") from None
    return RobotTable(path.name, names, numbers, (stated or Stated()).over(in_file))


def _laid_out(text: str) -> tuple[_Columns, list[Line]]:
    """The delimiter is the one that gives a header or, in a file with none, rows of six or seven numbers."""
    readings = [_lines(text, delimiter) for delimiter in ";\t,| "]
    for lines in readings:
        for place, (_, header) in enumerate(lines[:50]):
            if columns := _headed(header):
                if rows := [line for line in lines[place + 1 :] if line[1] != header]:
                    return columns, rows
                raise ValueError("it has a header, but no poses. Add a row for each photo")
    for lines in readings:
        cells = "\0".join(lines[0][1]).rstrip("\0").split("\0") if lines else []
        named = bool(cells) and _number(cells[0]) is None
        if len(cells) - named in (6, 7) and None not in map(_number, cells[named:]):
            return _Columns(0 if named else None, list(range(named, len(cells))), len(cells)), lines
    raise ValueError(
        f"no line names the columns x, y, z and those of a rotation. Begin it with a header such as {USUAL_HEADER}, "
        "with lengths in m or mm and angles in rad or deg"
    )


def _lines(text: str, delimiter: str) -> list[Line]:
    reader = csv.reader(io.StringIO(text, newline=None), delimiter=delimiter, skipinitialspace=True)
    lines = [(reader.line_num, [cell.strip() for cell in cells]) for cells in reader]
    return [(number, cells) for number, cells in lines if any(cells) and not cells[0].startswith("#")]


def _headed(cells: list[str]) -> _Columns | None:
    names = [re.sub(r"[\W_]|\bin\b", "", _UNIT.sub("", cell[:80].lower())) for cell in cells]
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
    turn = Turn.VECTOR if "rx" in columns.turn_names and angle == "rad" else TURN_COLUMNS.get(columns.turn_names)
    return Stated(turn, length, angle)


def _unit(cell: str) -> str | None:
    found = _UNIT.search(cell[:80].lower())
    return UNITS[found[1]] if found else None


def _one_unit(units: list[str | None], allowed: tuple[str, str]) -> str | None:
    found = set(filter(None, units))
    if len(found) > 1 or not found <= set(allowed):
        raise ValueError(f"it mixes units. Give those columns all in {allowed[0]} or all in {allowed[1]}")
    return next(iter(found), None)


def _numbers(line: Line, columns: _Columns) -> list[float]:
    if any(line[1][columns.width :]):
        raise ValueError(f"line {line[0]} has more cells than there are columns. Use decimal points, or semicolons")
    row = []
    for place in columns.numbers:
        if (number := _number(cell := _cell(line, place))) is None:
            found = f"'{cell[:30]}'" if cell else "nothing"
            raise ValueError(f"line {line[0]} has {found} in column {place + 1}. Give a number, or remove the line")
        row.append(number)
    if len(row) == 7 and abs(np.linalg.norm(row[3:]) - 1) > UNIT_TOLERANCE:
        raise ValueError(
            f"the last four numbers of line {line[0]} are no quaternion, whose length is 1. Correct them, or add a "
            f"header such as {USUAL_HEADER}"
        )
    return row


def _number(cell: str) -> float | None:
    """A lone comma is the decimal mark. Beside a point, whichever comes first groups the thousands."""
    cell = re.sub(r"[\s']", "", _UNIT.sub("", cell[:80].lower()).replace("\N{MINUS SIGN}", "-"))
    if "," in cell and "." in cell:
        cell = cell.replace(min(",.", key=cell.index), "")
    try:
        number = float(cell.replace(",", "."))
    except ValueError:
        return None
    return number if abs(number) < LARGEST else None


def _names(lines: list[Line], place: int) -> list[str]:
    first_at: dict[str, int] = {}
    for line in lines:
        if not (name := _key(_cell(line, place))):
            raise ValueError(f"line {line[0]} names no photo. Give its file name, or remove the line")
        if first_at.setdefault(name, line[0]) != line[0]:
            raise ValueError(f"lines {first_at[name]} and {line[0]} both name {name[:60]}. Keep one")
    return list(first_at)


def _cell(line: Line, place: int) -> str:
    return line[1][place] if place < len(line[1]) else ""


def _key(name: str) -> str:
    """Spreadsheets drop the zeros of 007."""
    name = unicodedata.normalize("NFC", PureWindowsPath(name).name).casefold()
    return name.lstrip("0") or name[:1] if name.isdigit() else name
