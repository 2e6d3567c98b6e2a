"""What a label file says of one photo, whichever its format, and what the formats' readers share."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from string import ascii_lowercase
from typing import Annotated, TypeVar

from pydantic import BaseModel, FailFast, ValidationError

from core.arrays import Array
from core.errors import BadInput
from core.files import MB, read_json
from core.landmarks.causes import LandmarkCause
from core.landmarks.formats.layout import DataSet
from core.landmarks.labels import checked_names, tidy_label

MAX_BYTES = 200 * MB  # LabelMe puts the photo inside its file
HALF_PX = 0.5  # LabelMe, CVAT and YOLO count from the corner of the first pixel, and we from its centre
COVERED, VISIBLE = 1, 2  # COCO's flags, which YOLO took over. 0 is a keypoint that was not labelled.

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
    follows_exif: bool = True  # whether that program does, if the size does not tell
    embedded: Callable[[], bytes] | None = None
    order: tuple[str, ...] = ()  # of the landmarks, if the format has one
    normalised: bool = False  # the points are shares of the photo's sides, in place of pixels


@dataclass(frozen=True, eq=False)
class Exported:
    name: str  # of the photo's file
    size: tuple[int, int]
    instances: Array


@dataclass(frozen=True, eq=False)
class Reading:
    """One import: what its readers need to know, and what they have left out."""

    files: DataSet
    connector: str
    known: tuple[str, ...]  # the connector's landmarks, once they are settled
    _notes: defaultdict[str, dict[str, None]] = field(default_factory=lambda: defaultdict(dict))

    @property
    def notes(self) -> list[str]:
        return [f"{text}: {', '.join(names)}." if names else text for text, names in self._notes.items()]

    def note(self, text: str, *names: str) -> None:
        """Notes with the same text become one, which lists all their names."""
        self._notes[text].update(dict.fromkeys(names))

    def photo_for(self, label_file: Path, written: str) -> Path | None:
        """For a file of many photos, in which one that cannot be found does not keep the others out."""
        try:
            if photo := self.files.photo_for(label_file, written):
                return photo
            self.note(f"These photos of {self.files.name_of(label_file)} are missing", written[-200:])
        except BadInput as error:
            self.note(str(error))
        return None

    def chosen_class(self, offered: Collection[str], source: str) -> str:
        """Of the things that a file has keypoints of, the only one, or that with the connector's name."""
        chosen = [name for name in offered if tidy_label(name).casefold() == self.connector.casefold()] or offered
        if len(chosen) > 1:
            raise invalid(
                f"{source} has keypoints of several things ({', '.join(offered)}). Name the connector after one."
            )
        return next(iter(chosen))

    def names_in_order(self, count: int, source: str) -> tuple[str, ...]:
        """For points that have a place in a list, but no name."""
        made_up = ascii_lowercase[:count] if count <= len(ascii_lowercase) else map(str, range(1, count + 1))
        names = self.known or checked_names(made_up)
        if len(names) != count:
            raise invalid(f"{source} has {count} points to an instance, but the landmarks are {', '.join(names)}.")
        self.note(f"The points of {source} have no names, so they are taken as {', '.join(names)}, in that order.")
        return names

    def visible_flag(self, flags: Iterable[float], source: str) -> int:
        """Many programs know only 0 and 1, and mean by 1 that the point shows."""
        if max(map(round, flags), default=0) != COVERED:
            return VISIBLE
        self.note(f"No point of {source} has visibility 2, so visibility 1 is taken to mean that a point shows.")
        return COVERED

    def flagged(self, names: Sequence[str], triples: Sequence[float], visible: int, photo: Path) -> Instance:
        """The points that show, from x, y and a flag for each."""
        points = list(zip(names, triples[::3], triples[1::3], map(round, triples[2::3]), strict=True))
        if any(0 < flag < visible for *_, flag in points):
            self.note("Points that are marked as covered (visibility 1) count as hidden", self.files.name_of(photo))
        return {name: (x, y) for name, x, y, flag in points if flag >= visible}


def invalid(message: str) -> BadInput:
    return BadInput(message, LandmarkCause.LABEL_FILE_INVALID)


def read_label_file(path: Path) -> object:
    return read_json(path, "label file", MAX_BYTES)


def parsed(kind: type[Fields], content: object, what: str) -> Fields:
    try:
        return kind.model_validate(content)
    except ValidationError as error:
        first = error.errors()[0]
        place = ".".join(map(str, first["loc"])) or "its content"
        raise invalid(f"{what} is damaged at {place}: {first['msg'].lower()}. Correct it or save it again.") from None
