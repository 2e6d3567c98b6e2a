"""The photos of a folder, in the order in which people number them."""

from __future__ import annotations

import os
from collections.abc import Collection, Sequence
from functools import partial
from itertools import islice
from pathlib import Path

from natsort import natsorted, ns

from core.arrays import Image
from core.errors import BadInput
from core.geometry import Intrinsics
from core.imaging.images import PHOTO_SUFFIXES, header_of, photo_bytes, read_image
from core.imaging.pictures import Photo

MAX_FILES = 10_000  # of one kind in one folder
UNREAD = (".heic", ".heif", ".avif", ".dng", ".cr2", ".cr3", ".nef", ".arw")


def files_in(folder: Path, suffixes: Collection[str]) -> list[Path]:
    """Those that are not hidden, with 2.jpg before 10.jpg."""
    try:
        with os.scandir(folder) as entries:
            shown = (entry for entry in entries if not entry.name.startswith("."))
            fitting = (
                entry.name for entry in shown if entry.name.lower().endswith(tuple(suffixes)) and entry.is_file()
            )
            names = sorted(islice(fitting, MAX_FILES + 1))
    except OSError as error:
        raise BadInput(f"The folder {folder} cannot be read: {error.strerror}. Choose a folder of photos.") from None
    if len(names) > MAX_FILES:
        raise BadInput(f"{folder} holds over {MAX_FILES:,} photos or label files. Split it into smaller folders.")
    return [folder / name for name in natsorted(names, alg=ns.PATH | ns.IGNORECASE)]


def photo_paths(folder: Path) -> list[Path]:
    if paths := files_in(folder, PHOTO_SUFFIXES):
        return paths
    if unread := files_in(folder, UNREAD):
        kind = unread[0].suffix[1:].upper()
        raise BadInput(f"The photos in {folder} are {kind} files, which cannot be read. Save them as JPEG or PNG.")
    raise BadInput(
        f"There are no photos in {folder}. Choose the folder that holds the JPEG, PNG, TIFF or BMP files themselves."
    )


def checked_paths(folder: Path) -> list[Path]:
    """For a command that has a model to load: a photo past the limits is refused before that."""
    for path in (paths := photo_paths(folder)):
        header_of(path)
    return paths


def photo_at(path: Path, upright: bool = True) -> Photo:
    return Photo(path.name, partial(read_image if upright else _as_stored, path))


def photos_in(folder: Path) -> list[Photo]:
    return [photo_at(path) for path in photo_paths(folder)]


def photos_of_one_camera(paths: Sequence[Path], camera: Intrinsics | None = None) -> list[Photo]:
    """Photos to measure with, which must all lie the same way in the camera."""
    upright = fit_upright(paths, camera)
    return [photo_at(path, upright) for path in paths]


def fit_upright(paths: Sequence[Path], camera: Intrinsics | None) -> bool:
    """Whether one lens fits the photos as EXIF turns them, or else only as they are stored.

    A phone tags each photo by how it was held, but its lens turns with its sensor. Every header is read, so a photo
    past the limits is refused before any work is done.
    """
    headers = [header_of(path) for path in paths]
    stored, upright = {header.size for header in headers}, {header.upright_size for header in headers}
    turned_between = len({header.orientation for header in headers if header.from_camera}) > 1
    wanted = {camera.size} if camera else upright
    if len(stored) > 1 or (len(upright) == 1 and upright == wanted and not turned_between):
        return True
    if camera and turned_between and {camera.size[::-1]} == stored != wanted:
        raise BadInput(
            "The camera was held several ways up for these photos, and its calibration is for one of them on its side. "
            "Calibrate it from photos like these."
        )
    return camera is not None and stored != wanted


def _as_stored(path: Path) -> Image:
    return read_image(path, photo_bytes(path, upright=False))
