"""Files that the technician asks for."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import BinaryIO

import cv2

from core.arrays import Image
from core.errors import BadInput
from core.files import written_whole

JPEG_QUALITY = 97


@contextmanager
def saved_whole(path: Path) -> Iterator[BinaryIO]:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with written_whole(path) as stream:
            yield stream
    except OSError as error:
        raise BadInput(
            f"{path} cannot be written: {error.strerror}. Check that the disk has room, that you may write there, and "
            "that no other program has the file open."
        ) from error


def save_picture(path: Path, image: Image) -> None:
    options = [cv2.IMWRITE_JPEG_QUALITY, JPEG_QUALITY] if path.suffix == ".jpg" else []
    with saved_whole(path) as stream:
        stream.write(cv2.imencode(path.suffix, image, options)[1].data)


def time_stamp() -> str:
    """For a file's name. It sorts by time."""
    return f"{datetime.now():%Y-%m-%d %H.%M.%S.%f}"[:-3]
