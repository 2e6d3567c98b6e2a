"""Files that the technician asks for."""

from __future__ import annotations

from datetime import datetime
from pathlib import Path

import cv2

from core.arrays import Image
from core.files import saved_whole

JPEG_QUALITY = 97


def save_picture(path: Path, image: Image) -> None:
    options = [cv2.IMWRITE_JPEG_QUALITY, JPEG_QUALITY] if path.suffix == ".jpg" else []
    with saved_whole(path) as stream:
        stream.write(cv2.imencode(path.suffix, image, options)[1].data)


def time_stamp() -> str:
    """For a file's name. It sorts by time."""
    return f"{datetime.now():%Y-%m-%d %H.%M.%S.%f}"[:-3]
