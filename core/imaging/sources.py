"""A folder, a video or some files, as photos to measure with.

A phone tags each photo and video by how it was held, but its lens turns with its sensor. So all come in the sensor's
axes, unless only the upright pictures have the calibration's size.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from core.arrays import Image
from core.errors import BadInput
from core.geometry import Intrinsics, evenly
from core.imaging.causes import ImagingCause
from core.imaging.folders import MEDIA_SUFFIXES, PHOTO_SUFFIXES, UNREAD_SUFFIXES, is_video, photo_paths, why_unread
from core.imaging.images import Header, header_of, photo_bytes, sensor_bytes
from core.imaging.pictures import Photo, PhotoFile
from core.imaging.video import Video, chosen_frames
from core.progress import Progress

Place = Path | Sequence[Path]

VIDEO_PHOTOS = 60
SAMPLED_HEADERS = 100  # by which to tell how the camera was held without keeping the first frame waiting
PHOTO_PERIOD_S = 1 / 30  # photos carry no times, so they are spaced as a video's frames
DAMAGED = "it is cut short, damaged or not a picture"
BESIDE_PHOTOS = "a video beside photos is read only if it is chosen by itself"


@dataclass(frozen=True, eq=False)
class ChosenPhotos:
    photos: list[PhotoFile]  # all of one size
    set_aside: dict[str, str]  # why, by the file's name
    names: list[str]  # of all the photos in order, whether chosen or set aside


def choose_photos(place: Place, camera: Intrinsics | None, progress: Progress) -> ChosenPhotos:
    """Every sound photo, or a video's best frames. Raises `BadInput` if none is left."""
    paths = media_at(place)
    set_aside = {path.name: why_unread(path) for path in paths if path.suffix.lower() in UNREAD_SUFFIXES}
    stills, videos = _stills(paths), list(filter(is_video, paths))
    sized: list[tuple[PhotoFile, tuple[int, int]]] = []
    if stills:
        read = progress.map(partial(_header, decode=True), stills, "Checking the photos")
        headers = {path: header for path, header in zip(stills, read, strict=True) if header}
        set_aside |= {path.name: DAMAGED for path in stills if path not in headers}
        set_aside |= {path.name: BESIDE_PHOTOS for path in videos}
        upright = _fit_upright(list(headers.values()), camera)
        sized = [(_photo(path, upright), one.upright_size if upright else one.size) for path, one in headers.items()]
    for number, path in enumerate(() if stills else videos):
        stretch = progress.stretch(number / len(videos), (number + 1) / len(videos))
        frames = chosen_frames(path, VIDEO_PHOTOS, stretch, upright=_plays_upright(path, camera))
        size = frames[0].load().shape[1::-1]
        sized += [(frame, size) for frame in frames]
    if not sized:
        name, why = next(iter(set_aside.items()), ("The choice", "it holds no photo and no video"))
        raise BadInput(f"No photo can be used. {name}: {why}.", ImagingCause.NO_PHOTOS)

    sizes = Counter(size for _, size in sized)
    if camera and camera.size not in sizes:
        camera.require_size(sized[0][0].load(), sized[0][0].name)
    wanted = camera.size if camera else sizes.most_common(1)[0][0]
    other_size = "it is {} x {} pixels, and the others are {} x {}"
    set_aside |= {photo.name: other_size.format(*size, *wanted) for photo, size in sized if size != wanted}
    names = [path.name for path in stills] or [photo.name for photo, _ in sized]
    return ChosenPhotos([photo for photo, size in sized if size == wanted], set_aside, names)


def every_photo(place: Path, camera: Intrinsics | None) -> Iterator[Photo]:
    """Each photo of a folder or frame of a video, as it is reached.

    Loading one that is damaged, or has another size than the camera's, raises `BadInput`.
    """
    return (photo for photo, _ in timed_photos(place, camera))


def upright_photos(place: Path) -> Iterator[Photo]:
    """The same as a viewer shows them, which is how they are labelled."""
    return (photo for photo, _ in timed_photos(place, None, upright=True))


def timed_photos(place: Path, camera: Intrinsics | None, *, upright: bool = False) -> Iterator[tuple[Photo, float]]:
    """With each one's time in seconds. What cannot be played at all is refused at once."""
    paths = media_at(place)
    if not (stills := _stills(paths)) and (videos := list(filter(is_video, paths))):
        return _frames([(path, _plays_upright(path, camera) or upright) for path in videos])
    stills = stills or photo_paths(place)
    headers = {path: header for path in evenly(stills, SAMPLED_HEADERS) if (header := _header(path))}
    upright = upright or _fit_upright(list(headers.values()), camera)
    if camera and all(camera.size != (one.upright_size if upright else one.size) for one in headers.values()):
        _measured(_photo(next(iter(headers), stills[0]), upright), camera).load()  # which raises the reason
    return ((_measured(_photo(path, upright), camera), number * PHOTO_PERIOD_S) for number, path in enumerate(stills))


def size_at(place: Place) -> tuple[int, int]:
    """Of most of the pictures, in the sensor's axes."""
    paths = media_at(place)
    if headers := list(filter(None, map(_header, evenly(_stills(paths), SAMPLED_HEADERS)))):
        return Counter(header.size for header in headers).most_common(1)[0][0]
    return next(every_photo(paths[0], None)).load().shape[1::-1]


def media_at(place: Place) -> list[Path]:
    if not isinstance(place, Path):
        return list(place)
    return (
        [place] if place.suffix.lower() in MEDIA_SUFFIXES and not place.is_dir() else photo_paths(place, MEDIA_SUFFIXES)
    )


def _frames(videos: Sequence[tuple[Path, bool]]) -> Iterator[tuple[Photo, float]]:
    """One video after another, each upright or not."""
    time_s = -PHOTO_PERIOD_S
    for path, upright in videos:
        start_s = time_s + PHOTO_PERIOD_S
        with closing(Video(path, upright=upright)) as video:
            for frame in video:
                yield Photo(frame.name, frame.image.view), (time_s := start_s + frame.time)


def _measured(photo: Photo, camera: Intrinsics | None) -> Photo:
    def load() -> Image:
        image = photo.load()
        if camera:
            camera.require_size(image, photo.name)
        return image

    return Photo(photo.name, load)


def _stills(paths: Sequence[Path]) -> list[Path]:
    return [path for path in paths if path.suffix.lower() in PHOTO_SUFFIXES]


def _photo(path: Path, upright: bool) -> PhotoFile:
    return PhotoFile.of(path.name, partial(photo_bytes if upright else sensor_bytes, path))


def _header(path: Path, *, decode: bool = False) -> Header | None:
    """None for a damaged photo. One that is past the limits, or cannot be opened, refuses the whole set."""
    try:
        return header_of(path, decode=decode)
    except BadInput as error:
        if error.cause is not ImagingCause.PHOTO_DAMAGED:
            raise
        return None


def _fit_upright(headers: Sequence[Header], camera: Intrinsics | None) -> bool:
    def fitting(sizes: Counter[tuple[int, int]]) -> int:
        return sizes[camera.size] if camera else max(sizes.values(), default=0)

    stored, upright = Counter(one.size for one in headers), Counter(one.upright_size for one in headers)
    if fitting(upright) <= fitting(stored):
        return False
    if len(stored) == 1 and len({header.orientation for header in headers}) > 1:
        raise BadInput(
            "The camera was held several ways up for these photos, and its calibration is for one of them on its side. "
            "Calibrate it from photos like these.",
            ImagingCause.PHOTOS_DIFFER,
        )
    return True


def _plays_upright(path: Path, camera: Intrinsics | None) -> bool:
    """Raises `BadInput` if it has the camera's size neither way."""
    with closing(Video(path, upright=False)) as video:
        if camera is None or camera.size == video.size:
            return False
    with closing(Video(path, upright=True)) as video:
        camera.require_size(video.frame(1).image, path.name)
    return True
