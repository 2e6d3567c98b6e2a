"""Files that the technician asks for."""

from __future__ import annotations

import codecs
import csv
import re
from collections.abc import Iterable, Sequence
from datetime import datetime
from pathlib import Path

import cv2

from core.arrays import Image
from core.files import saved_whole

JPEG_QUALITY = 97


def save_picture(path: Path, image: Image) -> None:
    options = [cv2.IMWRITE_JPEG_QUALITY, JPEG_QUALITY] if path.suffix == ".jpg" else []
    with saved_whole(path) as stream:
        stream.write(cv2.imencode(path.suffix, image, options)[1].data)


def time_stamp() -> str:
    """For a file's name. It sorts by time."""
    return f"{datetime.now():%Y-%m-%d %H.%M.%S.%f}"[:-3]


# Where semicolons part the columns, a spreadsheet also starts a cell after each of those.
_BEFORE_A_FORMULA = re.compile(r"(^|[;\t\r\n])(?=[ \"]*[=+\-@])")


def write_csv(path: Path, rows: Iterable[Sequence[object]]) -> None:
    """Text that looks like a formula gets the apostrophe by which spreadsheets keep it text."""
    with saved_whole(path) as stream:
        writer = csv.writer(codecs.getwriter("utf-8-sig")(stream, "replace"))  # Excel needs the mark to read UTF-8
        writer.writerows([_as_text(cell) if isinstance(cell, str) else cell for cell in row] for row in rows)


def _as_text(cell: str) -> str:
    return _BEFORE_A_FORMULA.sub(r"\1'", cell)
