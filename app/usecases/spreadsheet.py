"""CSV files that a spreadsheet opens as they were meant."""

from __future__ import annotations

import csv
import io
from collections.abc import Iterable, Sequence
from pathlib import Path

from app.usecases.saving import saved_whole

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def write_csv(path: Path, rows: Iterable[Sequence[object]]) -> None:
    """Text that looks like a formula gets the apostrophe by which spreadsheets keep it text."""
    text = io.StringIO()
    for row in rows:
        csv.writer(text).writerow(
            f"'{cell}" if isinstance(cell, str) and cell.startswith(_FORMULA_STARTS) else cell for cell in row
        )
    with saved_whole(path) as stream:
        stream.write(text.getvalue().encode("utf-8-sig", errors="replace"))  # Excel needs the mark to read UTF-8
