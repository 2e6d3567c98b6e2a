"""A folder of photos, played as a camera."""

from __future__ import annotations

from contextlib import suppress
from pathlib import Path

from core.devices.protocols import Frame
from core.errors import BadInput
from core.photo_folder import fit_upright, photo_at, photo_paths

PERIOD = 1 / 30  # photos carry no times, so they are spaced as a video's frames
SAMPLE = 100  # photos, by which to tell how the camera was held without keeping the first frame waiting


class FolderCamera:
    def __init__(self, folder: Path) -> None:
        paths, upright = photo_paths(folder), True
        with suppress(BadInput):  # a damaged photo is reported in its turn
            upright = fit_upright(paths[:: len(paths) // SAMPLE + 1], None)
        self._photos = enumerate([photo_at(path, upright) for path in paths])

    def read(self) -> Frame | None:
        """A damaged photo raises `BadInput`, and the next call goes on after it."""
        for number, photo in self._photos:
            return Frame(photo.load(), number * PERIOD, name=photo.name)
        return None

    def close(self) -> None:
        self._photos = enumerate(())
