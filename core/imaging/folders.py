"""The files of a folder, in the order in which people number them."""

from __future__ import annotations

import os
from collections.abc import Collection
from itertools import islice
from pathlib import Path

from natsort import natsorted, ns

from core.errors import BadInput, GeneralCause
from core.imaging.causes import ImagingCause

PHOTO_SUFFIXES = (
    *(".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".tif", ".tiff", ".bmp", ".webp", ".pgm", ".ppm"),
    *(".heic", ".heif", ".hif", ".avif"),
)
VIDEO_SUFFIXES = (".mp4", ".m4v", ".mov", ".avi", ".mkv", ".webm", ".mts", ".wmv")
UNREAD_SUFFIXES = (".dng", ".cr2", ".cr3", ".nef", ".arw", ".orf", ".raf", ".rw2", ".raw", ".gif", ".jxl", ".jp2")
MEDIA_SUFFIXES = (*PHOTO_SUFFIXES, *VIDEO_SUFFIXES, *UNREAD_SUFFIXES)
MAX_FILES = 10_000  # of one kind in one folder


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
        raise BadInput(
            f"The folder {folder} cannot be read: {error.strerror}. Choose a folder of photos, or a video.",
            GeneralCause.FILE_UNREADABLE,
        ) from None
    if len(names) > MAX_FILES:
        raise BadInput(
            f"{folder} holds over {MAX_FILES:,} photos or label files. Split it into smaller folders.",
            GeneralCause.FILE_TOO_LARGE,
        )
    return [folder / name for name in natsorted(names, alg=ns.PATH | ns.IGNORECASE)]


def photo_paths(folder: Path, suffixes: Collection[str] = PHOTO_SUFFIXES) -> list[Path]:
    if paths := files_in(folder, suffixes):
        return paths
    if unread := files_in(folder, UNREAD_SUFFIXES):
        raise BadInput(f"No photo in {folder} can be used: {why_unread(unread[0])}.", ImagingCause.NO_PHOTOS)
    raise BadInput(
        f"There are no photos in {folder}. Choose the folder that holds the photos themselves, or a video.",
        ImagingCause.NO_PHOTOS,
    )


def is_video(path: Path) -> bool:
    return path.suffix.lower() in VIDEO_SUFFIXES and not path.is_dir()


def why_unread(path: Path) -> str:
    return f"{path.suffix[1:].upper()} files cannot be read, and must be saved as JPEG or PNG"
