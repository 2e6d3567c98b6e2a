"""Folders and videos as photos to measure with. A lens turns with its sensor, however the camera was held."""

import struct

import cv2
import numpy as np
import pytest
from PIL import ExifTags
from PIL import Image as Pillow

from core.errors import BadInput
from core.geometry import Intrinsics
from core.imaging import choose_photos, every_photo, read_image, size_at, upright_photos
from core.progress import Progress

PICTURE = cv2.resize(np.random.default_rng(0).integers(0, 256, (6, 8), np.uint8), (64, 48))
WIDE, TALL = Intrinsics.pinhole((64, 48), 60), Intrinsics.pinhole((48, 64), 60)
QUARTERS = {1: 0, 6: 1, 3: 2, 8: 3}  # clockwise, by which each tag turns the stored picture


def saved(folder, tags, by_phone=True, suffix=".jpg"):
    """A phone stores what its sensor saw. A program turns the pixels too, so that the tag undoes it."""
    for number, tag in enumerate(tags):
        exif = Pillow.Exif()
        exif[ExifTags.Base.Orientation] = tag
        stored = Pillow.fromarray(np.rot90(PICTURE, 0 if by_phone else QUARTERS[tag])).convert("RGB")
        stored.save(folder / f"{number}{suffix}", exif=exif.tobytes(), quality=98)
    return folder


def filmed(path, images, quarters=0):
    writer = cv2.VideoWriter(str(path), cv2.VideoWriter.fourcc(*"mp4v"), 30, images[0].shape[::-1], False)
    for image in images:
        writer.write(image)
    writer.release()
    content, (cosine, sine) = bytearray(path.read_bytes()), [(1, 0), (0, 1), (-1, 0)][quarters]
    struct.pack_into(">5i", content, content.rindex(b"tkhd") + 44, *(n << 16 for n in (cosine, sine, 0, -sine, cosine)))
    path.write_bytes(content)
    return path


def assert_all_show(place, camera, picture):
    chosen = choose_photos(place, camera, Progress())
    stored = [read_image(place, photo.read()) for photo in chosen.photos]
    assert not chosen.set_aside
    for image in (*stored, *(photo.load() for photo in every_photo(place, camera))):
        assert np.abs(image[..., 1] - picture.astype(int)).mean() < 4


@pytest.mark.parametrize("camera", [None, WIDE])
@pytest.mark.parametrize("tags", [(1, 6, 8, 3), (3, 3), (6, 6), (2, 4, 5, 7)])
@pytest.mark.parametrize("suffix", [".jpg", ".HEIC"])
def test_a_phones_photos_come_in_the_sensors_axes(tmp_path, camera, tags, suffix):
    assert_all_show(saved(tmp_path, tags, suffix=suffix), camera, PICTURE)
    assert size_at(tmp_path) == WIDE.size


@pytest.mark.parametrize(("camera", "tags"), [(None, (1, 6, 8, 3)), (WIDE, (6, 6))])
def test_photos_that_a_program_has_turned_come_upright(tmp_path, camera, tags):
    assert_all_show(saved(tmp_path, tags, by_phone=False), camera, PICTURE)


def test_a_calibration_of_upright_photos_serves_that_one_way_up(tmp_path):
    assert_all_show(saved(tmp_path, (6, 6)), TALL, np.rot90(PICTURE, -1))
    with pytest.raises(BadInput, match="several ways up"):
        choose_photos(saved(tmp_path, (6, 8)), TALL, Progress())
    with pytest.raises(BadInput, match="lies on its side"):
        choose_photos(saved(tmp_path, (1, 1)), TALL, Progress())


@pytest.mark.parametrize(("quarters", "camera", "turned"), [(1, None, 0), (2, WIDE, 0), (1, WIDE, 0), (1, TALL, 1)])
def test_a_video_does_so_too(tmp_path, quarters, camera, turned):
    video = filmed(tmp_path / "a.mp4", [PICTURE] * 2, quarters)
    assert_all_show(video, camera, np.rot90(PICTURE, -turned))
    assert np.abs(next(upright_photos(video)).load()[..., 1] - np.rot90(PICTURE, -quarters).astype(int)).mean() < 4


def test_what_cannot_be_used_is_set_aside_by_name(tmp_path):
    saved(tmp_path, (1, 1, 1))
    (tmp_path / "1.jpg").write_bytes((tmp_path / "1.jpg").read_bytes()[:-200])
    cv2.imwrite(str(tmp_path / "small.png"), PICTURE[::2, ::2])
    for name in "empty.heic", "raw.DNG", "live.MOV":
        (tmp_path / name).touch()
    chosen = choose_photos(tmp_path, None, Progress())
    assert [photo.name for photo in chosen.photos] == ["0.jpg", "2.jpg"]
    whys = {
        "1.jpg": "cut short",
        "empty.heic": "cut short",
        "small.png": "32 x 24",
        "raw.DNG": "DNG",
        "live.MOV": "video",
    }
    assert chosen.set_aside.keys() == whys.keys() and all(whys[name] in why for name, why in chosen.set_aside.items())


def test_a_video_gives_sharp_frames_spread_by_its_motion_and_not_its_time(tmp_path):
    scene = cv2.resize(np.random.default_rng(0).integers(0, 256, (30, 300), np.uint8), (1200, 120), interpolation=0)
    places = [0] * 200 + list(range(0, 960, 4))  # it rests, and then pans
    images = [
        scene[:, x : x + 160] if n % 3 == 0 else cv2.blur(scene[:, x : x + 160], (7, 1)) for n, x in enumerate(places)
    ]
    photos = choose_photos(filmed(tmp_path / "pan.mp4", images), None, Progress()).photos
    numbers = np.array([int(photo.name[4:9]) - 1 for photo in photos])
    assert 40 <= len(numbers) <= 60 and np.mean(numbers % 3 == 0) > 0.9 and np.sum(numbers < 200) <= 20
    assert np.diff(numbers[numbers >= 200]).max() <= 12
    assert len(list(every_photo(tmp_path / "pan.mp4", None))) == len(images)
