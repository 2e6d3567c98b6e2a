"""The arm's poses in a table, as a pendant wrote it or a spreadsheet saved it."""

from __future__ import annotations

import csv
import io
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import PureWindowsPath

import numpy as np

from core.arrays import Array
from core.calibration.hand_eye.conventions import UNIT_TOLERANCE, RotationForm, Stated
from core.imaging import MAX_FILES, PHOTO_SUFFIXES

Line = tuple[int, list[str]]  # its number, and its cells

Table = tuple[list[str] | None, Array, Stated, Sequence[int]]  # the photos' names, the numbers, and their columns

HEAD_LINES = 50  # among which the header stands
MAX_COLUMNS = 200
DELIMITERS = ";\t,| "
MAX_NUMBER = 1e5  # no pose is that many mm or degrees
USUAL_HEADER = "image,x_m,y_m,z_m,rx_rad,ry_rad,rz_rad"
PHOTO_COLUMNS = ("image", "imagename", "imagefile", "photo", "picture", "img", "file", "filename", "name")
# The names of the rotation's columns, and the convention that they state, if they do.
ROTATION_COLUMNS = {
    ("qw", "qx", "qy", "qz"): RotationForm.WXYZ,
    ("rw", "rx", "ry", "rz"): RotationForm.WXYZ,
    ("w", "rx", "ry", "rz"): RotationForm.WXYZ,
    ("w", "qx", "qy", "qz"): RotationForm.WXYZ,
    ("q0", "qx", "qy", "qz"): RotationForm.WXYZ,
    ("q0", "q1", "q2", "q3"): None,
    ("q1", "q2", "q3", "q4"): None,
    ("w", "p", "r"): RotationForm.FIXED_XYZ,
    ("roll", "pitch", "yaw"): RotationForm.FIXED_XYZ,
    ("o", "a", "t"): RotationForm.ZYZ,
    ("rx", "ry", "rz"): None,
    ("a", "b", "c"): None,
}
# What longer headings come to, such as ROS's field.pose.orientation.x, in letters alone.
HEADINGS = {
    r".*(?:quaternion|quat)([xyzw])": r"q\1",
    r".*(?:orientation|rotation|rotvec|rvec|ori|rot)([xyzw])": r"r\1",
    r"(?:.*(?:position|translation|trans|tvec|pos|pose|tcp|flange)|[tp])([xyz])": r"\1",
    r".*(?:pose|tcp|flange)([qr][xyzw]|roll|pitch|yaw)": r"\1",
    r"o([xyzw])": r"r\1",
}
UNITS = {"m": "m", "mm": "mm", "rad": "rad", "radians": "rad", "deg": "deg", "degrees": "deg", "°": "deg"}
_UNIT = re.compile(rf"(?<![a-z])({'|'.join(UNITS)})[)\]]?$")
_THOUSANDS_OR_NOT = re.compile(r"[-+]?[1-9]\d{0,2}([.,])\d{3}")


@dataclass(frozen=True)
class _Columns:
    photo: int | None
    numbers: list[int]
    width: int
    headings: tuple[str, ...] = ()  # of the numbers' columns
    rotation_names: tuple[str, ...] = ()


def read_headed(text: str) -> Table | None:
    """By the delimiter that gives a header, if any does. Raises `ValueError` for a faulty row."""
    for delimiter in DELIMITERS:
        lines = _lines(text, delimiter, comments=True)
        for _, header in islice(lines, HEAD_LINES):
            if columns := _headed(header[header[0] == "#" and delimiter == " " :]):
                if rows := _few(line for line in lines if line[1] != header and not line[1][0].startswith("#")):
                    return _table(columns, rows)
                raise ValueError("it has a header, but no poses. Add a row for each photo")
    return None


def read_headless(text: str) -> Table | None:
    """Rows of six or seven numbers, perhaps in brackets, and perhaps after a name, a count or a time."""
    text = re.sub(r"\][\s,]*\[", "\n", text).translate(str.maketrans("", "", "[]()"))
    for delimiter in DELIMITERS:
        firsts = [cells for _, cells in islice(_lines(text, delimiter), HEAD_LINES)]
        if not firsts or len(cells := firsts[0]) < 6 or None in map(_number, cells[1:]):
            continue
        counted = len(cells) == 7 and len(firsts) > 1 and all(re.fullmatch(r"\d+", row[0]) for row in firsts)
        named = not re.fullmatch(r"[\d.]+", cells[0]) and _number(cells[0]) is None
        skipped = named or len(cells) == 8 or (counted and not _is_quaternion([*map(_number, cells[3:])]))
        if len(cells) - skipped in (6, 7):
            columns = _Columns(0 if named else None, list(range(skipped, len(cells))), len(cells))
            return _table(columns, _few(_lines(text, delimiter)))
    return None


def _table(columns: _Columns, lines: list[Line]) -> Table:
    stated = _stated(columns, lines)
    if len(lines) > 1 and _only_units(lines[0], columns):
        lines = lines[1:]
    marks = _decimal_marks(lines, columns)
    numbers = np.array([_numbers(line, columns, marks) for line in lines])
    return _names(lines, columns), numbers, stated, columns.numbers


def _is_quaternion(numbers: Sequence[float | None]) -> bool:
    return bool(abs(np.linalg.norm(np.array(numbers, float)) - 1) <= UNIT_TOLERANCE)


def _lines(text: str, delimiter: str, *, comments: bool = False) -> Iterator[Line]:
    """Without empty rows, and the empty cells at a row's end. NumPy writes its header as a comment."""
    reader = csv.reader(io.StringIO(text.rstrip(), newline=None), delimiter=delimiter, skipinitialspace=True)
    for row in filter(any, reader):
        cells = [cell.strip() for cell in row]
        while cells and not cells[-1]:
            cells.pop()
        if cells and (comments or not cells[0].startswith("#")):
            yield reader.line_num, cells


def _few(lines: Iterator[Line]) -> list[Line]:
    if len(rows := list(islice(lines, MAX_FILES + 1))) > MAX_FILES:
        raise ValueError(f"it has over {MAX_FILES:,} rows. Keep only those of the photos")
    return rows


def _headed(cells: list[str]) -> _Columns | None:

    names = [re.sub(r"[\W_]|\bin\b", "", _UNIT.sub("", cell[:80].lower())) for cell in cells[:MAX_COLUMNS]]
    for pattern, short in HEADINGS.items():
        names = [re.sub(f"^{pattern}$", short, name) for name in names]
    rotation_names = next((each for each in ROTATION_COLUMNS if set(each) <= set(names)), None)
    if rotation_names is None or not {"x", "y", "z"} <= set(names):
        return None
    wanted = ("x", "y", "z", *rotation_names)
    if twice := [name for name in wanted if names.count(name) > 1]:
        raise ValueError(f"it has two columns '{twice[0]}'. Keep only that of the flange's pose")
    places = [names.index(name) for name in wanted]
    photo = next((names.index(name) for name in PHOTO_COLUMNS if name in names), None)
    return _Columns(photo, places, len(cells), tuple(cells[place] for place in places), rotation_names)


def _stated(columns: _Columns, lines: list[Line]) -> Stated:
    """A unit may follow a column's name, stand in a row under it, or follow each number."""
    rows = [columns.headings, *([_cell(line, place) for place in columns.numbers] for line in lines)]
    length = _one_unit([_unit(cell) for row in rows for cell in row[:3]], ("m", "mm"))
    angle = _one_unit([_unit(cell) for row in rows for cell in row[3:]], ("rad", "deg"))
    # Many pendants say rx, ry, rz for Euler angles too, but in degrees.
    vector = columns.rotation_names == ("rx", "ry", "rz") and angle == "rad"
    return Stated(RotationForm.VECTOR if vector else ROTATION_COLUMNS.get(columns.rotation_names), length, angle)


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
    angles = (_bare(_cell(line, place)) for line in lines for place in columns.numbers[3:])
    clear = [*(cell for cell in lengths if not _THOUSANDS_OR_NOT.fullmatch(cell)), *angles]
    return {max(",.", key=cell.rfind) for cell in clear if "," in cell or "." in cell}


def _numbers(line: Line, columns: _Columns, decimal_marks: set[str]) -> list[float]:
    if len(line[1]) > columns.width:
        raise ValueError(f"line {line[0]} has more cells than there are columns. Use decimal points, or semicolons")
    row: list[float] = []
    for place in columns.numbers:
        if (number := _number(cell := _cell(line, place))) is None:
            found = f"'{cell[:30]}'" if cell else "nothing"
            raise ValueError(f"line {line[0]} has {found} in column {place + 1}. Give a number, or remove the line")
        if len(row) < 3 and (ambiguous := _THOUSANDS_OR_NOT.fullmatch(_bare(cell))):
            if len(decimal_marks) != 1:
                raise ValueError(
                    f"'{cell}' in line {line[0]} may be {number:g} or {1000 * number:.0f}. Use one decimal mark "
                    "throughout, and none for the thousands"
                )
            number = number if ambiguous[1] in decimal_marks else round(1000 * number)
        row.append(number)
    if len(row) == 7 and not _is_quaternion(row[3:]):
        if _is_quaternion(row[:4]):
            raise ValueError(
                f"line {line[0]} gives the rotation before the position. Name its columns so in a header, such as "
                "qx,qy,qz,qw,x,y,z"
            )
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
    return number if abs(number) < MAX_NUMBER else None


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
