"""A folder of photos, played as a camera."""

from __future__ import annotations

import os
from contextlib import suppress
from pathlib import Path

import cv2

from core.errors import BadInput
from core.imaging import Frame, fit_upright, photo_at, photo_paths, require_within_limits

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


VIDEO_SUFFIXES = (".mp4", ".m4v", ".mov", ".avi", ".mkv", ".webm")


class VideoCamera:
    def __init__(self, path: Path) -> None:
        if not path.is_file():
            raise BadInput(f"There is no video file {path}. Check the name.")
        # As bytes: OpenCV crashes on a str whose name is in another encoding, as Linux allows.
        self._video = cv2.VideoCapture(os.fsencode(path.resolve()), cv2.CAP_FFMPEG)  # type: ignore[call-overload]
        width, height = self._video.get(cv2.CAP_PROP_FRAME_WIDTH), self._video.get(cv2.CAP_PROP_FRAME_HEIGHT)
        require_within_limits(width, height, path.name)
        self._next = self._decoded()
        if self._next is None:
            self.close()
            raise BadInput(f"{path.name} is damaged or not a video. Choose an MP4, MOV, AVI, MKV or WebM file.")

    @property
    def seconds(self) -> float:
        """Its length, or 0 if the file does not tell."""
        rate = self._video.get(cv2.CAP_PROP_FPS)
        return max(self._video.get(cv2.CAP_PROP_FRAME_COUNT) / rate, 0) if rate > 0 else 0.0

    def read(self) -> Frame | None:
        frame, self._next = self._next, self._decoded()
        return frame

    def close(self) -> None:
        self._next = None
        self._video.release()

    def _decoded(self) -> Frame | None:
        decoded, image = self._video.read()
        return Frame(image, self._video.get(cv2.CAP_PROP_POS_MSEC) / 1000) if decoded else None
