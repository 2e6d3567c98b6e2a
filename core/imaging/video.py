"""Reading a video, and choosing the frames that are worth keeping as photos."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

import cv2
import numpy as np

from core.arrays import Image
from core.errors import BadInput, GeneralCause
from core.imaging.causes import ImagingCause
from core.imaging.images import grey, halved, jpeg_bytes, require_within_limits
from core.imaging.pictures import Frame, PhotoFile
from core.progress import Progress

THUMBNAIL_SIZE = 80, 60
MIN_CHANGE = 3.0  # RMS grey levels between two thumbnails, from which they show different views
SHARPNESS_SIDE_PX = 640  # a frame is halved towards this before its sharpness is measured
MIN_SHARPNESS_RATIO = 0.3  # of the median over the frames that were chosen


class Video:
    """Upright as it plays, or else in the sensor's axes."""

    def __init__(self, path: Path, *, upright: bool) -> None:
        if not path.is_file():
            raise BadInput(f"There is no video file {path}. Check the name.", GeneralCause.FILE_UNREADABLE)
        self._path = path
        # As bytes: OpenCV crashes on a str whose name is in another encoding, as Linux allows.
        self._capture = capture = cv2.VideoCapture(os.fsencode(path.resolve()), cv2.CAP_FFMPEG)  # type: ignore[call-overload]
        capture.set(cv2.CAP_PROP_ORIENTATION_AUTO, int(upright))
        self.size = int(capture.get(cv2.CAP_PROP_FRAME_WIDTH)), int(capture.get(cv2.CAP_PROP_FRAME_HEIGHT))
        self.stated_frames = max(int(capture.get(cv2.CAP_PROP_FRAME_COUNT)), 1)
        require_within_limits(*self.size, path.name)
        if not capture.grab():
            self.close()
            raise BadInput(
                f"{path.name} is damaged or not a video. Choose an MP4, MOV, AVI, MKV or WebM file.",
                ImagingCause.VIDEO_DAMAGED,
            )

    def __iter__(self) -> Iterator[Frame]:
        """Each frame is named as the photo that it would be saved as."""
        for number in self.numbers():
            yield self.frame(number)

    def numbers(self) -> Iterator[int]:
        """Steps through the frames, counting from 1. Only one that is asked for is converted to BGR."""
        number = 1
        yield number
        while self._capture.grab():
            yield (number := number + 1)

    def frame(self, number: int) -> Frame:
        """The one that `numbers` has reached."""
        time_s = self._capture.get(cv2.CAP_PROP_POS_MSEC) / 1000
        return Frame(self._capture.retrieve()[1], time_s, name=f"{self._path.stem}-{number:05}.jpg")

    def close(self) -> None:
        self._capture.release()


def chosen_frames(path: Path, count: int, progress: Progress, *, upright: bool) -> list[PhotoFile]:
    """At most `count`, spread by how far the view changes and not by time. Each is the sharpest of its stretch."""
    views: list[tuple[float, int]] = []  # for each, the sharpness and the number of its best frame
    first = None
    with closing(Video(path, upright=upright)) as video:
        for number, frame in enumerate(video, 1):
            progress.report(0.6 * min(number / video.stated_frames, 1), "Reading the video")
            small = halved(grey(frame.image), max(frame.image.shape) / SHARPNESS_SIDE_PX)[0]
            thumbnail, score = cv2.resize(small, THUMBNAIL_SIZE, interpolation=cv2.INTER_AREA), _sharpness(small)
            if first is None or cv2.norm(thumbnail, first) > MIN_CHANGE * np.sqrt(thumbnail.size):
                first = thumbnail
                views.append((score, number))
            views[-1] = max(views[-1], (score, number))
    stretches = np.array_split(range(len(views)), min(count, len(views)))
    best = [max(views[n] for n in stretch) for stretch in stretches]
    least = MIN_SHARPNESS_RATIO * np.median([score for score, _ in best])
    wanted, photos = {number for score, number in best if score >= least}, []
    with closing(Video(path, upright=upright)) as video:
        for number in filter(wanted.__contains__, video.numbers()):
            frame = video.frame(number)
            photos.append(PhotoFile.of_bytes(frame.name, jpeg_bytes(frame.image)))
            progress.report(0.6 + 0.4 * len(photos) / len(wanted), "Choosing frames")
    return photos


def _sharpness(intensities: Image) -> float:
    """Energy of the second derivative over that of the first, along the worse axis: motion blurs one direction."""
    smooth = cv2.GaussianBlur(intensities, (3, 3), 0)
    energies = [
        [cv2.norm(cv2.Sobel(smooth, cv2.CV_16S, order * x, order * y), cv2.NORM_L2SQR) for order in (1, 2)]
        for x, y in ((1, 0), (0, 1))
    ]
    return min(second / (first + 1) for first, second in energies)
