"""A video file, played as a camera."""

from __future__ import annotations

import os
from pathlib import Path

import cv2

from core.devices.protocols import Frame
from core.errors import BadInput
from core.images import require_within_limits

SUFFIXES = (".mp4", ".m4v", ".mov", ".avi", ".mkv", ".webm")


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
