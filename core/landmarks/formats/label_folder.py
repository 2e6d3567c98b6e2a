"""Reading a folder of photos with whatever labels lie in it. One broken file never keeps the others out."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
from natsort import natsorted, ns

from core.arrays import Array
from core.errors import BadInput
from core.imaging import (
    PHOTO_SUFFIXES,
    ImagingCause,
    Place,
    chosen_frames,
    files_in,
    is_video,
    orientation_of,
    photo_bytes,
    read_image,
)
from core.landmarks.causes import LandmarkCause
from core.landmarks.formats.coco import is_coco, read_coco
from core.landmarks.formats.label_file import Instance, PhotoLabels, PictureIndex, read_label_file
from core.landmarks.formats.labelme import read_labelme
from core.landmarks.labels import MAX_INSTANCES, checked_names
from core.progress import Progress

NOT_LABELS = ("board.json", "poses.json", "camera.json")
STRAY_AMONG = 5  # labelled photos, from which on a label that only one has is taken for a slip of the keyboard
EDGE = 1.0  # pixels by which a label may lie outside its photo


@dataclass(frozen=True, eq=False)
class FoundPhoto:
    name: str
    read: Callable[[], bytes]
    instances: Array | None  # as in `LabelledPhoto`; None for a photo with no labels


@dataclass(frozen=True, eq=False)
class Found:
    names: tuple[str, ...]  # none if no file names a landmark
    photos: list[FoundPhoto]
    notes: list[str]  # what was skipped, and why


def read_labelled(place: Place, connector: str, known: Sequence[str], progress: Progress) -> Found:
    only = () if isinstance(place, Path) else place
    if all(map(is_video, videos := [place] if isinstance(place, Path) else place)):
        frames = [one for path in videos for one in chosen_frames(path, 200, progress, upright=True)]
        return Found(tuple(known), [FoundPhoto(one.name, one.read, None) for one in frames], [])
    place = place if isinstance(place, Path) else place[0].parent
    alone = place.is_file()
    place = place.resolve()
    folder = place.parent if alone else place
    paths, notes = files_in(folder, PHOTO_SUFFIXES), list[str]()
    pictures, listed, entries = PictureIndex(folder, paths), list[str](), list[PhotoLabels]()
    files = [place] if alone else files_in(folder, (".json",))
    for path in progress.stretch(0, 0.2).over(files, "Reading the labels"):
        try:
            if is_coco(content := read_label_file(path)):
                order, more = read_coco(path, content, connector, pictures, notes)
                listed, entries = listed or list(order), entries + more
            else:
                entries.append(read_labelme(path, content, pictures, notes))
        except BadInput as error:
            if alone or path.name.lower() not in NOT_LABELS:
                notes.append(str(error))
    entries = _one_a_photo(entries, notes)
    names = tuple(known or listed) or _names_in(entries)
    described = {entry.picture for entry in entries}
    entries += [] if alone else [PhotoLabels(path.name, path) for path in paths if path not in described]
    if wanted := {path.name for path in only}:
        entries = [entry for entry in entries if entry.picture.name in wanted]
    entries = natsorted(entries, key=lambda entry: entry.picture.name, alg=ns.PATH | ns.IGNORECASE)
    checked = progress.stretch(0.2, 1).map(partial(_checked, names), entries, "Checking the photos")
    notes += [note for _, note in checked if note]
    if not (photos := [photo for photo, _ in checked if photo]):
        raise BadInput(
            " ".join([f"No photo could be read from {place}.", *(notes[:3] or ["Choose another folder."])]),
            ImagingCause.NO_PHOTOS,
        )
    return Found(names, photos, notes)


def _one_a_photo(entries: Sequence[PhotoLabels], notes: list[str]) -> list[PhotoLabels]:
    """Where two files disagree, as a label file and its forgotten copy do, neither is believed."""
    kept: dict[object, PhotoLabels] = {}
    for entry in entries:
        key = entry.picture if entry.picture.is_absolute() else entry  # a picture inside its file is no other's
        if (first := kept.setdefault(key, entry)).instances != entry.instances:
            kept[key] = replace(first, instances=None)
            notes.append(
                f"{first.source} and {entry.source} label {entry.picture.name} differently, so it is left unlabelled. "
                "Remove one."
            )
    return list(kept.values())


def _names_in(entries: Sequence[PhotoLabels]) -> tuple[str, ...]:
    """Sorted, so that the order in which they were clicked does not matter."""
    labelled = [{label for instance in entry.instances for label in instance} for entry in entries if entry.instances]
    spellings = Counter(label for labels in labelled for label in sorted(labels))
    photos = Counter(key for labels in labelled for key in {label.casefold() for label in labels})
    usual = {label.casefold(): label for label, _ in reversed(spellings.most_common())}
    names = [label for key, label in usual.items() if label and (photos[key] > 1 or len(labelled) < STRAY_AMONG)]
    return checked_names(natsorted(names, alg=ns.IGNORECASE)) if names else ()


def _checked(names: Sequence[str], entry: PhotoLabels) -> tuple[FoundPhoto | None, str]:
    """The photo, if it can be read, with its labels, if they can be used; and what is wrong."""
    read, name = entry.embedded or partial(photo_bytes, entry.picture), entry.picture.name
    try:
        source = (Path(entry.source), entry.embedded()) if entry.embedded else (entry.picture, None)
        size = read_image(*source).shape[1::-1]
        if entry.instances is None:
            return FoundPhoto(name, read, None), ""
        orientation = orientation_of(*source)
    except BadInput as error:
        return None, str(error)
    try:
        instances = _upright(_arranged(entry.instances, names, entry), entry, size, orientation)
    except BadInput as error:
        return FoundPhoto(name, read, None), str(error)
    outside = (np.abs(instances - np.subtract(size, 1) / 2) > np.divide(size, 2) + EDGE).any(axis=2)
    instances[outside] = np.nan
    note = f"{entry.source}: a point lies outside {name}, and counts as hidden." if outside.any() else ""
    return FoundPhoto(name, read, instances), note


def _arranged(instances: Sequence[Instance], names: Sequence[str], entry: PhotoLabels) -> Array:
    if len(instances) > MAX_INSTANCES:
        raise BadInput(
            f"{entry.source} has over {MAX_INSTANCES} instances in {entry.picture.name}. Remove some.",
            LandmarkCause.LABEL_FILE_INVALID,
        )
    places = {name.casefold(): place for place, name in enumerate(names)}
    pixels = np.full((len(instances), len(names), 2), np.nan)
    for number, instance in enumerate(instances):
        for label, pixel in instance.items():
            if (place := places.get(label.casefold())) is None:
                raise BadInput(
                    f"{entry.source} has the label '{label}', but the landmarks are {', '.join(names) or 'unnamed'}. "
                    f"Correct it: {entry.picture.name} is left unlabelled.",
                    LandmarkCause.LABEL_FILE_INVALID,
                )
            if np.isfinite(pixels[number, place]).all():
                raise BadInput(
                    f"{entry.source} has '{label}' twice in one instance. Remove one.", LandmarkCause.LABEL_FILE_INVALID
                )
            pixels[number, place] = pixel
    return pixels


def _upright(pixels: Array, entry: PhotoLabels, size: Sequence[int], orientation: int) -> Array:
    """In the photo as EXIF turns it, which has `size`, whether or not the labelling program turned it."""
    sideways, size = orientation >= 5, tuple(size)
    if entry.size not in (None, size, size[::-1] if sideways else size):
        raise BadInput(
            f"{entry.source} was drawn on a photo of another size than {entry.picture.name}, which is {size[0]} x "
            f"{size[1]} pixels. Use the photo that was labelled.",
            LandmarkCause.LABEL_FILE_INVALID,
        )
    telling = sideways and entry.size and size[0] != size[1]
    if (entry.size == size) if telling else entry.turned:
        return pixels
    pixels = pixels[..., ::-1] if sideways else pixels
    return np.where([orientation in (2, 3, 6, 7), orientation in (3, 4, 7, 8)], np.subtract(size, 1) - pixels, pixels)
