"""A folder of photos or a video, played as a camera."""

from __future__ import annotations

from pathlib import Path

from core.geometry import Intrinsics
from core.imaging import Frame, timed_photos


class Playback:
    def __init__(self, place: Path, camera: Intrinsics | None = None) -> None:
        self._photos = timed_photos(place, camera)

    def read(self) -> Frame | None:
        """A damaged photo raises `BadInput`, and the next call goes on after it."""
        for photo, time_s in self._photos:
            return Frame(photo.load(), time_s, name=photo.name)
        return None

    def close(self) -> None:
        self._photos = iter(())
