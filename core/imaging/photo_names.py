"""Matching photos with the names that a poses file, a table or a label file gives them."""

from __future__ import annotations

import unicodedata
from collections import defaultdict
from collections.abc import Collection, Mapping
from pathlib import PurePath, PureWindowsPath
from typing import TypeVar

from core.errors import BadInput
from core.imaging.causes import ImagingCause

Value = TypeVar("Value")


def normalised_name(name: str) -> str:
    """Without what computers and spreadsheets change: folder, letter case, Unicode form, spaces, the zeros of 007."""
    name = " ".join(unicodedata.normalize("NFKC", PureWindowsPath(name).name).casefold().split())
    return name.lstrip("0") or "0" if name.isdecimal() else name


def by_photo(written: Mapping[str, Value], photos: Collection[str], source: str) -> dict[str, Value]:
    """Under the photos' own names. A name that is no photo's may be written loosely, and without its suffix."""
    matched = {photo: written[photo] for photo in photos if photo in written}
    others = defaultdict(list)
    for photo in (photo for photo in photos if photo not in matched):
        for spelling in {normalised_name(photo), normalised_name(PurePath(photo).stem)}:
            others[spelling].append(photo)
    taken: dict[str, str] = {}
    for name in [name for name in written if name not in matched]:
        if len(fitting := others[normalised_name(name)]) > 1:
            raise BadInput(
                f"In {source}, '{name[:60]}' may be {fitting[0]} or {fitting[1]}. Give the exact name.",
                ImagingCause.NAMES_UNMATCHED,
            )
        for photo in fitting:
            if taken.setdefault(photo, name) != name:
                raise BadInput(
                    f"In {source}, '{taken[photo][:60]}' and '{name[:60]}' both name {photo}. Keep one.",
                    ImagingCause.NAMES_UNMATCHED,
                )
            matched[photo] = written[name]
    if not matched:
        raise BadInput(
            f"{source} names none of the photos: it has '{next(iter(written))[:60]}', and they are named like "
            f"'{next(iter(photos))}'. Give their file names.",
            ImagingCause.NAMES_UNMATCHED,
        )
    return matched
