"""What a label file says of one photo, whichever its format."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath
from typing import Annotated, TypeVar

from pydantic import BaseModel, FailFast, ValidationError

from core.arrays import Array
from core.errors import BadInput
from core.files import MB, read_json
from core.imaging import PHOTO_SUFFIXES, ImagingCause, normalised_name
from core.landmarks.causes import LandmarkCause

MAX_BYTES = 200 * MB  # LabelMe puts the photo inside its file

Item = TypeVar("Item")
Many = Annotated[list[Item], FailFast()]  # a million faults are not worth listing
Fields = TypeVar("Fields", bound=BaseModel)
Instance = Mapping[str, tuple[float, float]]  # pixels by label, with pixel centres at whole numbers


@dataclass(frozen=True, eq=False)
class PhotoLabels:
    source: str  # the label file's name
    picture: Path  # only a name, where the picture is embedded
    instances: Sequence[Instance] | None = None  # None where the file does not say what is in the photo
    size: tuple[int, int] | None = None  # as the labelling program showed it
    turned: bool = True  # whether that program follows EXIF, if the size does not tell
    embedded: Callable[[], bytes] | None = None


@dataclass(frozen=True, eq=False)
class Exported:
    name: str  # of the photo's file
    size: tuple[int, int]
    instances: Array


class PictureIndex:
    """Finds a photo by the path that another computer knew it under."""

    def __init__(self, folder: Path, paths: Sequence[Path]) -> None:
        self._folder = folder
        self._by_spelling = defaultdict(list)
        for path in paths:
            for spelling in {normalised_name(path.name), normalised_name(path.stem)}:
                self._by_spelling[spelling].append(path)

    def find(self, written: str, stem: str = "") -> Path | None:
        """`stem` is the label file's own, which is the photo's if both were renamed."""
        foreign = PureWindowsPath(written)  # which takes both kinds of slash
        places = [] if foreign.anchor else [Path(os.path.normpath(self._folder.joinpath(*foreign.parts)))]
        places += [self._folder / foreign.name, self._folder / "images" / foreign.name]
        if found := next(filter(_is_photo, places), None):
            return found
        fitting = self._by_spelling.get(normalised_name(written)) or self._by_spelling.get(normalised_name(stem), [])
        if len(fitting) > 1:
            raise BadInput(
                f"'{foreign.name or stem}' may be {fitting[0].name} or {fitting[1].name}. Rename one.",
                ImagingCause.NAMES_UNMATCHED,
            )
        return next(iter(fitting), None)


def read_label_file(path: Path) -> object:
    return read_json(path, "label file", MAX_BYTES)


def parsed(kind: type[Fields], content: object, what: str) -> Fields:
    try:
        return kind.model_validate(content)
    except ValidationError as error:
        first = error.errors()[0]
        place = ".".join(map(str, first["loc"])) or "its content"
        raise BadInput(
            f"{what} is damaged at {place}: {first['msg'].lower()}. Correct it or save it again.",
            LandmarkCause.LABEL_FILE_INVALID,
        ) from None


def _is_photo(path: Path) -> bool:
    return path.suffix.lower() in PHOTO_SUFFIXES and os.path.isfile(path)  # noqa: PTH113 - Path's raises for too long a name
