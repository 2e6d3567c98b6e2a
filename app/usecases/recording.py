"""Saving frames as a folder of photos with their calibration, which Live replays and `locate --track` reads."""

from __future__ import annotations

from pathlib import Path
from queue import SimpleQueue

from app.usecases.saving import save_picture
from core.arrays import Image
from core.calibration.camera_file import save_camera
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
        while self.frames < MOST_FRAMES and (image := self._waiting.get()) is not None:
            save_picture(self.folder / f"{self.frames:05}.jpg", image)
            if not self.frames:  # which has made the folder
                save_camera(self.folder / CAMERA_FILE, self._camera)
            self.frames += 1
