"""Saving frames as a folder of photos with their calibration, which Live replays and `locate --track` reads."""

from __future__ import annotations

from pathlib import Path
from queue import SimpleQueue

import cv2

from app.usecases.saving import save_picture, saved_whole
from core.arrays import Image
from core.geometry import Intrinsics

CAMERA_FILE = "camera.yml"
MOST_FRAMES = 3600  # two minutes at 30 a second, so that a forgotten recording cannot fill the disk
MOST_WAITING_BYTES = 100_000_000


class Recording:
    """One thread adds frames and never waits for the disk; another runs `write`."""

    def __init__(self, folder: Path, camera: Intrinsics) -> None:
        self.folder, self._camera = folder, camera
        self.frames = self.dropped = 0
        self._waiting: SimpleQueue[Image | None] = SimpleQueue()

    def add(self, image: Image) -> None:
        if self._waiting.qsize() * image.nbytes < MOST_WAITING_BYTES:
            self._waiting.put(image)
        else:
            self.dropped += 1

    def finish(self) -> None:
        self._waiting.put(None)

    def write(self) -> None:
        """Returns once it is finished or full."""
        save_camera(self.folder / CAMERA_FILE, self._camera)
        while self.frames < MOST_FRAMES and (image := self._waiting.get()) is not None:
            save_picture(self.folder / f"{self.frames:05}.jpg", image)
            self.frames += 1


def save_camera(path: Path, camera: Intrinsics) -> None:
    storage = cv2.FileStorage(".yml", cv2.FILE_STORAGE_WRITE | cv2.FILE_STORAGE_MEMORY)
    storage.write("image_width", camera.size[0])
    storage.write("image_height", camera.size[1])
    storage.write("camera_matrix", camera.matrix)
    storage.write("distortion_coefficients", camera.distortion.reshape(1, -1))
    with saved_whole(path) as stream:
        stream.write(storage.releaseAndGetString().encode())
