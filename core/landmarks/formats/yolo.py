"""Ultralytics' YOLO pose: a text file a photo, with a row for each instance, and a YAML file that describes them all.

A row holds a class, a box of four numbers, and each keypoint's x, y and perhaps visibility, in shares of the photo.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Literal

import numpy as np
from pydantic import BaseModel, PositiveInt, field_validator

from core.arrays import Array
from core.errors import BadInput
from core.files import MB, read_text, yaml_of
from core.landmarks.formats.label_file import COVERED, VISIBLE, PhotoLabels, Reading, invalid, parsed
from core.landmarks.labels import checked_names

SOURCE = "the YOLO set"
MAX_BYTES = 2 * MB
FIRST_KEYPOINT = 5  # column


class _Description(BaseModel):
    kpt_shape: tuple[PositiveInt, Literal["2", "3"]]
    names: dict[int, str] = {}
    kpt_names: dict[int, list[str]] = {}

    @field_validator("names", mode="before")
    @classmethod
    def _numbered(cls, names: object) -> object:
        return dict(enumerate(names)) if isinstance(names, list) else names


def read_yolo(paths: Sequence[Path], reading: Reading) -> list[PhotoLabels]:
    """All the text files together, since no single one tells what its columns mean."""
    tables = [table for path in paths if (table := _table(path, reading))]
    if not (rows := [row for *_, some in tables for row in some]):
        if tables:
            reading.note("These are empty", *(source for source, *_ in tables))
        return []
    description = _description(reading) or _inferred(rows)
    count, width = description.kpt_shape[0], int(description.kpt_shape[1])
    classes = {description.names.get(n, f"class {n}"): n for n in sorted({int(row[0]) for row in rows})}
    wanted = classes.pop(reading.chosen_class(classes, "The YOLO set"))
    if classes:
        reading.note("The YOLO labels of other classes were skipped", *classes)
    order = description.kpt_names.get(wanted, ())
    names = checked_names(order) if len(order) == count else reading.names_in_order(count, SOURCE)

    triples = {}
    for source, photo, some in tables:
        if all(len(row) == FIRST_KEYPOINT + count * width for row in some if row[0] == wanted):
            triples[source, photo] = [_triples(row, width) for row in some if row[0] == wanted]
        else:
            reading.note(f"These YOLO files have a row that does not hold {count} keypoints, and were skipped", source)
    visible = reading.visible_flag((flag for some in triples.values() for one in some for flag in one[2::3]), SOURCE)
    return [
        PhotoLabels(
            source, photo, [reading.flagged(names, one, visible, photo) for one in some], order=names, normalised=True
        )
        for (source, photo), some in triples.items()
    ]


def _table(path: Path, reading: Reading) -> tuple[str, Path, list[Array]] | None:
    source = reading.files.name_of(path)
    try:
        if photo := reading.files.photo_for(path, "", path.stem):
            lines = filter(str.strip, read_text(path, "label file", MAX_BYTES).splitlines())
            return source, photo, [np.asarray_chkfinite(line.split(), float) for line in lines]
        if path in reading.files.chosen:
            reading.note("These text files belong to no photo", source)
    except BadInput as error:
        reading.note(str(error))
    except ValueError:
        reading.note("These text files are not YOLO's rows of numbers", source)
    return None


def _description(reading: Reading) -> _Description | None:
    for path in reading.files.with_suffix(".yaml", ".yml"):
        content = None
        with suppress(BadInput, ValueError):  # it may as well be a camera file
            content = yaml_of(read_text(path, "YOLO description", MAX_BYTES))
        if isinstance(content, dict) and "kpt_shape" in content:
            return parsed(_Description, content, f"The YOLO description {path.name}")
    return None


def _inferred(rows: Sequence[Array]) -> _Description:
    """Only the flags tell keypoints from the corners of a polygon, whose rows look the same otherwise."""
    columns = Counter(map(len, rows)).most_common(1)[0][0]
    count, rest = divmod(columns - FIRST_KEYPOINT, 3)
    flags = [row[FIRST_KEYPOINT + 2 :: 3] for row in rows if len(row) == columns]
    if count < 1:
        raise invalid("The YOLO .txt files hold only boxes, and were skipped. Export them as YOLO pose.")
    if rest or not np.isin(flags, (0, COVERED, VISIBLE)).all():
        raise invalid(
            "The YOLO .txt files may hold keypoints or polygons, and were skipped. Put their data.yaml, with its "
            "kpt_shape, beside them."
        )
    return _Description(kpt_shape=(count, "3"))


def _triples(row: Array, width: int) -> list[float]:
    """With no flags, a keypoint that was not labelled lies at the origin."""
    points = row[FIRST_KEYPOINT:].reshape(-1, width)
    return (points if width == 3 else np.column_stack([points, VISIBLE * (points > 0).any(axis=1)])).ravel().tolist()
