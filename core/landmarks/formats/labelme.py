"""LabelMe's JSON: one file a photo, one point shape a landmark, and `group_id` to tell instances apart."""

from __future__ import annotations

import json
import re
from base64 import b64decode
from collections.abc import Sequence
from functools import partial
from pathlib import Path, PureWindowsPath
from typing import Any

import numpy as np
from pydantic import BaseModel, FiniteFloat

from core.errors import BadInput
from core.landmarks.causes import LandmarkCause
from core.landmarks.formats.label_file import Exported, Many, PhotoLabels, PictureIndex, parsed, read_label_file
from core.landmarks.labels import tidy_label

HALF = 0.5  # LabelMe counts from the corner of the first pixel, and we from its centre
FOLLOWS_EXIF = (3, 6)  # earlier versions showed a photo as it is stored
WRITTEN_AS = "5.4.1"


class _Shape(BaseModel, coerce_numbers_to_str=True):
    label: str
    points: list[Any]
    group_id: int | str | None = None
    shape_type: str | None = None  # the first versions had none


class _Point(BaseModel):
    points: tuple[tuple[FiniteFloat, FiniteFloat]]


class _File(BaseModel):
    version: str | None = None
    shapes: Many[_Shape]
    imagePath: str | None = None
    imageData: str | None = None
    imageWidth: int | None = None
    imageHeight: int | None = None


def read_labelme(path: Path, content: object, pictures: PictureIndex, notes: list[str]) -> PhotoLabels:
    """Raises `BadInput` for a broken file, and adds to `notes` what it skips."""
    file = parsed(_File, content, f"The LabelMe file {path.name}")
    picture = pictures.find(file.imagePath or "", path.stem)
    if not picture and not file.imageData:
        raise BadInput(
            f"The photo of {path.name}, {file.imagePath}, is missing. Put it beside that file.",
            LandmarkCause.LABEL_FILE_INVALID,
        )
    groups: dict[object, dict[str, tuple[float, float]]] = {}
    skipped = []
    for shape in file.shapes:
        kind = (shape.shape_type or ("point" if len(shape.points) == 1 else "polygon")).strip().lower()
        if kind != "point":
            skipped.append(kind)
            continue
        ((x, y),) = parsed(_Point, {"points": shape.points}, f"A point in {path.name}").points
        group, label = groups.setdefault(str(shape.group_id), {}), tidy_label(shape.label)
        if label in group:
            raise BadInput(
                f"{path.name} has '{label}' twice in one group. Give each instance its own group_id.",
                LandmarkCause.LABEL_FILE_INVALID,
            )
        group[label] = x - HALF, y - HALF
    if skipped:
        notes.append(f"{path.name}: only points are read, so these were skipped: {', '.join(sorted(set(skipped)))}.")
    version = tuple(map(int, re.findall(r"\d{1,4}", file.version or "")[:2]))
    return PhotoLabels(
        path.name,
        picture or Path(PureWindowsPath(file.imagePath or "").name or f"{path.stem}.png"),
        None if skipped and not groups else list(groups.values()),  # a box round the connector is no empty photo
        (file.imageWidth, file.imageHeight) if file.imageWidth and file.imageHeight else None,
        turned=not version or version >= FOLLOWS_EXIF,
        embedded=partial(_embedded, path) if file.imageData else None,
    )


def labelme_json(photo: Exported, names: Sequence[str]) -> bytes:
    shapes = [
        {"label": name, "points": [(pixel + HALF).tolist()], "group_id": group, "shape_type": "point", "flags": {}}
        for group, instance in enumerate(photo.instances)
        for name, pixel in zip(names, instance, strict=True)
        if np.isfinite(pixel).all()
    ]
    file: dict[str, object] = {
        "version": WRITTEN_AS,
        "flags": {},
        "shapes": shapes,
        "imagePath": photo.name,
        "imageData": None,
    }
    return json.dumps(file | {"imageHeight": photo.size[1], "imageWidth": photo.size[0]}, indent=2).encode()


def _embedded(path: Path) -> bytes:
    """Read again when it is needed, so that a thousand files need the memory of a few."""
    try:
        return b64decode(parsed(_File, read_label_file(path), path.name).imageData or "")
    except ValueError:
        raise BadInput(
            f"The picture inside {path.name} is damaged. Save that file again.", LandmarkCause.LABEL_FILE_INVALID
        ) from None
