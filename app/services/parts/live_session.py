"""One sitting in front of the Live picture: where its frames come from, and what is kept of them."""

from __future__ import annotations

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from queue import SimpleQueue

from app.services.exports import save_picture
from app.services.parts.accuracy import Accuracy
from app.services.parts.live import Followed, Follower, Seen
from app.services.parts.locating import described
from app.services.parts.pose_log import PoseLog
from app.services.parts.sources import CAMERA_FILE, camera_of
from core.arrays import Image
from core.calibration.lens import save_camera
from core.devices import Camera
from core.devices.cameras import Playback
from core.errors import BadInput
from core.files import saved_whole
from core.geometry import Intrinsics
from core.imaging import Frame, drawn_on
from core.parts import PartModel
from core.pose import LensCheck
from database import Catalog, Part


@dataclass(frozen=True)
class Footage:
    """A folder of photos, or a video."""

    path: Path
    camera_file: Path | None = None

    def open(self, camera: Intrinsics) -> Camera:
        return Playback(self.path, camera)

    def camera(self, model: PartModel) -> Intrinsics:
        return camera_of(self.path, self.camera_file, model)


class LiveSession:
    """The vision worker calls it on each frame. The window sets its fields at any time."""

    def __init__(self, catalog: Catalog, parts: Sequence[Part], source: Footage | Intrinsics, copies: int) -> None:
        followed = {part.name: Followed.load(catalog, part) for part in parts}
        camera = source.camera(followed[parts[0].name].model) if isinstance(source, Footage) else source
        self.follower, self.log = Follower(followed, camera, copies), PoseLog()
        unchecked = followed if isinstance(source, Footage) else {}  # a cell's lens has a verdict of its own
        self._lens_checks = {name: LensCheck.of(part.model, camera) for name, part in unchecked.items()}
        self.refusal: BadInput | None = None  # of the footage's calibration, after which nothing is followed
        self.with_markers = False
        self.accuracy: Accuracy | None = None
        self.recording: Recording | None = None
        self.after_frame: Callable[[], None] | None = None

    def __call__(self, frame: Frame) -> Seen:
        accuracy, recording, after_frame = self.accuracy, self.recording, self.after_frame
        seen = self.follower.follow(frame, with_markers=self.with_markers or accuracy is not None)
        try:
            for estimate in seen.estimates:
                if check := self._lens_checks.get(estimate.part):
                    check.add(frame.image, estimate)
        except BadInput as refusal:
            self.refusal = refusal
        if self.refusal:
            return Seen([], {})
        self.log.add(frame, seen.estimates)
        if accuracy:
            accuracy.score(seen)
        if recording:
            recording.add(frame.image)
        if after_frame:
            after_frame()
        return seen

    def save_snapshot(self, folder: Path, frame: Frame, seen: Seen, *, stages: bool) -> None:
        """The picture as it was shown, and all that is needed to locate the parts in it again."""
        save_picture(folder / "shown.png", drawn_on(frame.image, self.follower.overlays(seen, stages=stages)))
        save_picture(folder / "photos" / "photo.png", frame.image)
        save_camera(folder / "photos" / CAMERA_FILE, self.follower.camera)
        with saved_whole(folder / "poses.json") as stream:
            stream.write(json.dumps([{"part": one.part} | described(one) for one in seen.estimates], indent=1).encode())


MAX_FRAMES = 3600  # two minutes at 30 a second, so that a forgotten recording cannot fill the disk
MAX_WAITING_BYTES = 100_000_000


class Recording:
    """One thread adds frames and never waits for the disk; another runs `write`."""

    def __init__(self, folder: Path, camera: Intrinsics) -> None:
        self.folder, self._camera = folder, camera
        self.frames = self.dropped = 0
        self._waiting: SimpleQueue[Image | None] = SimpleQueue()

    def add(self, image: Image) -> None:
        if self._waiting.qsize() * image.nbytes < MAX_WAITING_BYTES:
            self._waiting.put(image)
        else:
            self.dropped += 1

    def finish(self) -> None:
        self._waiting.put(None)

    def write(self) -> None:
        """Returns once it is finished or full."""
        while self.frames < MAX_FRAMES and (image := self._waiting.get()) is not None:
            save_picture(self.folder / f"{self.frames:05}.jpg", image)
            if not self.frames:  # which has made the folder
                save_camera(self.folder / CAMERA_FILE, self._camera)
            self.frames += 1
