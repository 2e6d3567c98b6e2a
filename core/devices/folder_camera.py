"""A folder of photos, played as a camera."""

from __future__ import annotations

from pathlib import Path

from core.devices.protocols import Frame
from core.photo_folder import photos_in

PERIOD = 1 / 30  # photos carry no times, so they are spaced as a video's frames


class FolderCamera:
    def __init__(self, folder: Path) -> None:
        self._photos = enumerate(photos_in(folder))

    def read(self) -> Frame | None:
        """A damaged photo raises `BadInput`, and the next call goes on after it."""
        for number, photo in self._photos:
            return Frame(photo.load(), number * PERIOD, name=photo.name)
        return None

    def close(self) -> None:
        self._photos = enumerate(())
