"""Reading photos or videos with whatever labels lie by them. One broken file never keeps the others out."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
from natsort import natsorted, ns

from core.arrays import Array
from core.errors import BadInput
from core.imaging import (
    MEDIA_SUFFIXES,
    PHOTO_SUFFIXES,
    UNREAD_SUFFIXES,
    ImagingCause,
    Place,
    chosen_frames,
    is_video,
    orientation_of,
    photo_bytes,
    read_image,
    upright_pixels,
    why_unread,
)
from core.landmarks.formats.coco import is_coco, read_coco
from core.landmarks.formats.cvat import read_cvat
from core.landmarks.formats.label_file import HALF_PX, Instance, PhotoLabels, Reading, invalid, read_label_file
from core.landmarks.formats.labelme import is_labelme, read_labelme
from core.landmarks.formats.layout import DataSet
from core.landmarks.formats.yolo import read_yolo
from core.landmarks.labels import MAX_INSTANCES, checked_names
from core.progress import Progress

LABEL_SUFFIXES = (".json", ".xml", ".txt")  # in order of precedence
NOT_LABELS = ("board", "poses", "camera")  # the stems of Pegwright's own files
MAX_VIDEO_PHOTOS = 200
STRAY_AMONG = 5  # labelled photos, from which on a label that only one has is taken for a slip of the keyboard
EDGE_PX = 1.0  # by which a label may lie outside its photo


@dataclass(frozen=True, eq=False)
class FoundPhoto:
    name: str  # with any subfolder that tells it from another
    read: Callable[[], bytes]
    instances: Array | None  # as in `LabelledPhoto`; None for a photo with no labels


@dataclass(frozen=True, eq=False)
class Found:
    names: tuple[str, ...]  # none if no file names a landmark
    photos: list[FoundPhoto]
    notes: list[str]  # what was left out or assumed, and why


def read_labelled(place: Place, connector: str, known: Sequence[str], progress: Progress) -> Found:
    """`known` are the connector's landmarks, if they are settled. Raises `BadInput` only if no photo can be read."""
    reading = Reading(DataSet.at(place), connector, tuple(known))
    entries = _one_a_photo(_described(reading, progress.stretch(0, 0.2)), reading)
    entries = natsorted(entries + _undescribed(entries, reading), lambda entry: entry.picture, alg=ns.PATH | ns.IC)
    names = reading.known or next((entry.order for entry in entries if entry.order), ()) or _names_in(entries)
    checked = progress.stretch(0.2, 1 if entries else 0.2).map(
        partial(_checked, names, reading.files), entries, "Checking the photos"
    )
    for _, note in checked:
        if note:
            reading.note(*note)
    photos = [photo for photo, _ in checked if photo]
    photos += _other_files(reading, progress.stretch(0.2, 1), take_videos=not entries)
    if not photos:
        causes = reading.notes[:3] or ["Choose another folder."]
        raise BadInput(
            " ".join([f"No photo could be read from {reading.files.folder}.", *causes]), ImagingCause.NO_PHOTOS
        )
    return Found(names, _uniquely_named(photos), reading.notes)


@contextmanager
def _noting(reading: Reading) -> Iterator[None]:
    try:
        yield
    except BadInput as error:
        reading.note(str(error))


def _described(reading: Reading, progress: Progress) -> list[PhotoLabels]:
    """What the chosen label files say, and what those nearby say of the chosen photos."""
    files, entries = reading.files, list[PhotoLabels]()
    has_photos = any(path.suffix.lower() in PHOTO_SUFFIXES for path in files.chosen)
    for suffix in LABEL_SUFFIXES:
        paths = [path for path in files.with_suffix(suffix) if has_photos or path in files.chosen]
        if any(entry.instances for entry in entries):  # a second format is as a rule a conversion of the first
            for path in filter(files.chosen.__contains__, paths):
                reading.note("An import reads one format, so these were skipped", files.name_of(path))
        elif suffix == ".txt":
            with _noting(reading):
                entries += read_yolo(paths, reading)
        else:
            for path in progress.over(paths, "Reading the labels"):
                with _noting(reading):
                    entries += _read(path, reading)
    sources = set(map(files.name_of, files.chosen))
    return [entry for entry in entries if entry.source in sources or entry.picture in files.chosen]


def _read(path: Path, reading: Reading) -> list[PhotoLabels]:
    if path.suffix.lower() == ".xml":
        entries = read_cvat(path, reading)
    elif is_coco(content := read_label_file(path)):
        entries = read_coco(path, content, reading)
    else:
        entries = [read_labelme(path, content, reading)] if is_labelme(content) else None
    if entries is None and path.stem.lower() not in NOT_LABELS and path in reading.files.chosen:
        reading.note("These are no label files of LabelMe, COCO, CVAT or YOLO", reading.files.name_of(path))
    return entries or []


def _undescribed(entries: Sequence[PhotoLabels], reading: Reading) -> list[PhotoLabels]:
    """A subfolder with no labels may hold masks or depth maps, so it is read only if it is all there is."""
    files, described = reading.files, {entry.picture for entry in entries}
    photos = [path for path in files.chosen if path.suffix.lower() in PHOTO_SUFFIXES and path not in described]
    folders = {files.folder, *(path.parent for path in described)}
    if entries or any(path.parent in folders for path in photos):
        for path in (path for path in photos if path.parent not in folders):
            reading.note(
                "These subfolders have no labels, and must be imported by themselves", files.name_of(path.parent)
            )
        photos = [path for path in photos if path.parent in folders]
    return [PhotoLabels(files.name_of(path), path) for path in photos]


def _other_files(reading: Reading, progress: Progress, *, take_videos: bool) -> list[FoundPhoto]:
    """The best frames of the videos. Whatever else is neither a photo nor a label file is named."""
    files, frames = reading.files, list[FoundPhoto]()
    videos = list(filter(is_video, files.chosen)) if take_videos else []
    for number, path in enumerate(videos):
        with _noting(reading):
            stretch = progress.stretch(number / len(videos), (number + 1) / len(videos))
            chosen = chosen_frames(path, MAX_VIDEO_PHOTOS, stretch, upright=True)
            frames += [FoundPhoto(frame.name, frame.read, None) for frame in chosen]
    for path in files.chosen:
        if path.suffix.lower() in UNREAD_SUFFIXES:
            reading.note(why_unread(path), files.name_of(path))
        elif is_video(path) and not take_videos:
            reading.note("A video beside photos is read only if it is chosen by itself", files.name_of(path))
        elif path.suffix.lower() not in (*MEDIA_SUFFIXES, *LABEL_SUFFIXES, ".yaml", ".yml"):
            reading.note("These were not read, being neither photos nor label files", files.name_of(path))
    return frames


def _uniquely_named(photos: Sequence[FoundPhoto]) -> list[FoundPhoto]:
    """By their own names where those differ, and else with their subfolders'."""
    counts = Counter(Path(photo.name).name for photo in photos)
    return [
        replace(
            photo, name=Path(photo.name).name if counts[Path(photo.name).name] == 1 else photo.name.replace("/", "-")
        )
        for photo in photos
    ]


def _one_a_photo(entries: Sequence[PhotoLabels], reading: Reading) -> list[PhotoLabels]:
    """Where two files disagree, as a label file and its forgotten copy do, neither is believed."""
    kept: dict[object, PhotoLabels] = {}
    for entry in entries:
        key = entry.picture if entry.picture.is_absolute() else entry  # a picture inside its file is no other's
        if (first := kept.setdefault(key, entry)).instances != entry.instances:
            kept[key] = replace(first, instances=None)
            reading.note(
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


def _checked(names: Sequence[str], files: DataSet, entry: PhotoLabels) -> tuple[FoundPhoto | None, tuple[str, ...]]:
    """The photo, if it can be read, with its labels, if they can be used; and a note on what is wrong."""
    read, name = entry.embedded or partial(photo_bytes, entry.picture), files.name_of(entry.picture)
    try:
        source = (Path(entry.source), entry.embedded()) if entry.embedded else (entry.picture, None)
        size = read_image(*source).shape[1::-1]
        if entry.instances is None:
            return FoundPhoto(name, read, None), ()
        orientation = orientation_of(*source)
    except BadInput as error:
        return None, (str(error).replace(entry.picture.name, name, 1),)
    try:
        instances = _upright(_arranged(entry.instances, names, entry), entry, size, orientation)
    except BadInput as error:
        return FoundPhoto(name, read, None), (str(error),)
    outside = (np.abs(instances - np.subtract(size, 1) / 2) > np.divide(size, 2) + EDGE_PX).any(axis=2)
    instances[outside] = np.nan
    if len(instances) and np.isnan(instances).all():  # which training would take for a photo of no connector
        return FoundPhoto(name, read, None), ("Every point is hidden or outside, so these are left unlabelled", name)
    return FoundPhoto(name, read, instances), ("Points outside their photo count as hidden", name) * bool(outside.any())


def _arranged(instances: Sequence[Instance], names: Sequence[str], entry: PhotoLabels) -> Array:
    if len(instances) > MAX_INSTANCES:
        raise invalid(f"{entry.source} has over {MAX_INSTANCES} instances in {entry.picture.name}. Remove some.")
    places = {name.casefold(): place for place, name in enumerate(names)}
    pixels = np.full((len(instances), len(names), 2), np.nan)
    for number, instance in enumerate(instances):
        for label, pixel in instance.items():
            if (place := places.get(label.casefold())) is None:
                raise invalid(
                    f"{entry.source} has the label '{label}', but the landmarks are {', '.join(names) or 'unnamed'}. "
                    f"Correct it: {entry.picture.name} is left unlabelled."
                )
            if np.isfinite(pixels[number, place]).all():
                raise invalid(f"{entry.source} has '{label}' twice in one instance. Remove one.")
            pixels[number, place] = pixel
    return pixels


def _upright(pixels: Array, entry: PhotoLabels, size: tuple[int, int], orientation: int) -> Array:
    """In the photo as EXIF turns it, which has `size`, whether or not the labelling program turned it."""
    if entry.normalised:
        return pixels * size - HALF_PX
    sideways = orientation >= 5
    if entry.size not in (None, size, size[::-1] if sideways else size):
        raise invalid(
            f"{entry.source} was drawn on a photo of another size than {entry.picture.name}, which is {size[0]} x "
            f"{size[1]} pixels. Use the photo that was labelled."
        )
    decisive = sideways and entry.size and size[0] != size[1]
    upright = entry.size == size if decisive else entry.follows_exif
    return pixels if upright else upright_pixels(pixels, size, orientation)
