"""The JSON of LabelMe and its forks, such as AnyLabeling: one file a photo, and one point shape a landmark."""

from __future__ import annotations

import json
import re
from base64 import b64decode
from collections.abc import Sequence
from functools import partial
from pathlib import Path, PureWindowsPath

import numpy as np
from pydantic import BaseModel, FiniteFloat

from core.landmarks.formats.label_file import (
    HALF_PX,
    Exported,
    Many,
    PhotoLabels,
    Reading,
    invalid,
    parsed,
    read_label_file,
)
from core.landmarks.formats.shapes import Shape, instances_of
from core.landmarks.labels import tidy_label

FOLLOWS_EXIF = (3, 6)  # earlier versions showed a photo as it is stored
WRITTEN_AS = "5.4.1"


class _Shape(BaseModel, coerce_numbers_to_str=True):
    label: str
    points: Many[tuple[FiniteFloat, FiniteFloat]]
    group_id: str | None = None
    shape_type: str | None = None  # the first versions had none

    def shape(self) -> Shape:
        kind = (self.shape_type or ("point" if len(self.points) == 1 else "polygon")).strip().lower()
        if not self.points or (kind == "point" and len(self.points) > 1):
            kind = f"{kind} of {len(self.points)} points"
        return Shape(kind, tidy_label(self.label), np.array(self.points), self.group_id)


class _File(BaseModel):
    version: str | None = None
    shapes: Many[_Shape]
    imagePath: str | None = None
    imageData: str | None = None
    imageWidth: int | None = None
    imageHeight: int | None = None
    lineColor: object = None

    @property
    def follows_exif(self) -> bool:
        """The forks began their numbers anew. Unlike them, old LabelMe wrote its colours and no size."""
        version = tuple(map(int, re.findall(r"\d{1,4}", self.version or "")[:2]))
        return version >= FOLLOWS_EXIF or not (self.lineColor or (version and not self.imageWidth))


def is_labelme(content: object) -> bool:
    return isinstance(content, dict) and "shapes" in content


def read_labelme(path: Path, content: object, reading: Reading) -> PhotoLabels:
    source = reading.files.name_of(path)
    file = parsed(_File, content, f"The LabelMe file {source}")
    photo = reading.files.photo_for(path, file.imagePath or "", path.stem)
    if not photo and not file.imageData:
        raise invalid(f"The photo of {source}, {(file.imagePath or '')[-200:]}, is missing. Put it beside that file.")
    return PhotoLabels(
        source,
        photo or Path(PureWindowsPath(file.imagePath or "").name or f"{path.stem}.png"),
        instances_of([shape.shape() for shape in file.shapes], source, reading),
        (file.imageWidth, file.imageHeight) if file.imageWidth and file.imageHeight else None,
        file.follows_exif,
        partial(_embedded, path) if file.imageData else None,
    )


def labelme_json(photo: Exported, names: Sequence[str]) -> bytes:
    shapes = [
        {"label": name, "points": [(pixel + HALF_PX).tolist()], "group_id": group, "shape_type": "point", "flags": {}}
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
        raise invalid(f"The picture inside {path.name} is damaged. Save that file again.") from None
