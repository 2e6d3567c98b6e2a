import os
import struct
import sys
import zlib

import cv2
import numpy as np
import pytest
from PIL import Image as Pillow

from core.devices.cameras.playback import Playback
from core.errors import BadInput
from core.imaging import every_photo, grey, photo_paths, read_image

PICTURE = cv2.resize(np.random.default_rng(0).integers(0, 256, (6, 8, 3), np.uint8), (64, 48))
GREY = grey(PICTURE)


def write(path, picture=PICTURE):
    path.write_bytes(cv2.imencode(path.suffix.lower(), picture)[1].tobytes())
    return path


@pytest.mark.parametrize("name", ["a.png", "a.BMP", "a.tif", "a.ppm", "Größe 部品.PNG"])
def test_each_format_gives_the_same_pixels(tmp_path, name):
    assert np.array_equal(read_image(write(tmp_path / name)), PICTURE)


@pytest.mark.parametrize("suffix", [".png", ".tiff"])
@pytest.mark.parametrize("white", [255, 1023, 4095, 16383, 65535])
def test_deep_grey_fills_the_eight_bits(tmp_path, suffix, white):
    deep = np.rint(GREY * (white / 255)).astype(np.uint16)
    assert np.array_equal(read_image(write(tmp_path / f"a{suffix}", deep)), np.dstack([GREY] * 3))


def test_grey_and_deep_colour_read_as_plain_colour(tmp_path):
    assert np.array_equal(read_image(write(tmp_path / "a.png", GREY)), np.dstack([GREY] * 3))
    assert np.array_equal(read_image(write(tmp_path / "b.png", PICTURE.astype(np.uint16) * 257)), PICTURE)


@pytest.mark.parametrize("suffix", [".png", ".tif", ".ppm"])
def test_twelve_bits_of_colour_in_a_sixteen_bit_file_are_not_black(tmp_path, suffix):
    deep = np.rint(PICTURE * (4095 / 255)).astype(np.uint16)
    assert np.array_equal(read_image(write(tmp_path / f"a{suffix}", deep)), PICTURE)


def test_a_float_picture_may_have_holes(tmp_path):
    shades = (GREY / 255).astype(np.float32)
    shades[0] = np.nan
    assert np.array_equal(read_image(write(tmp_path / "a.tif", shades))[1:, :, 0], GREY[1:])


def test_a_fourth_channel_that_was_left_empty_hides_nothing(tmp_path):
    assert np.array_equal(read_image(write(tmp_path / "a.png", np.dstack([PICTURE, 0 * GREY]))), PICTURE)


@pytest.mark.parametrize("name", ["a.png", "a.tif"])
def test_a_deep_picture_is_turned_too(tmp_path, name):
    exif = Pillow.Exif()
    exif[0x0112] = 6
    Pillow.fromarray(np.rot90(GREY).astype(np.uint16) * 257).save(tmp_path / name, exif=exif)
    assert np.array_equal(read_image(tmp_path / name)[..., 0], GREY)


def test_transparent_is_white(tmp_path):
    alpha = np.full(GREY.shape, 255, np.uint8)
    alpha[:10] = 0
    image = read_image(write(tmp_path / "a.png", np.dstack([PICTURE, alpha])))
    assert (image[:10] == 255).all()
    assert np.array_equal(image[10:], PICTURE[10:])


@pytest.mark.parametrize("name", ["a.JPG", "a.tif"])
def test_a_photo_is_turned_as_its_exif_says(tmp_path, name):
    exif = Pillow.Exif()
    exif[0x0112] = 6
    Pillow.fromarray(np.rot90(PICTURE[..., ::-1])).save(tmp_path / name, exif=exif)
    assert np.abs(read_image(tmp_path / name).astype(int) - PICTURE).mean() < 8


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".bmp", ".tif", ".webp"])
@pytest.mark.parametrize("share", [0, 0.02, 0.8])
@pytest.mark.filterwarnings("ignore::UserWarning")
def test_a_file_cut_short_is_refused_by_name(tmp_path, suffix, share):
    path = write(tmp_path / f"half{suffix}")
    path.write_bytes(path.read_bytes()[: int(share * path.stat().st_size)])
    with pytest.raises(BadInput, match=f"half{suffix}"):
        read_image(path)


@pytest.mark.parametrize("size", [(10_000, 9_000), (60_000, 60_000), (40_000, 10)])
@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
def test_a_huge_picture_is_refused_from_its_header(tmp_path, size):
    content = bytearray(write(path := tmp_path / "huge.png").read_bytes())
    content[16:24] = struct.pack(">II", *size)
    content[29:33] = struct.pack(">I", zlib.crc32(content[12:29]))
    path.write_bytes(content)
    with pytest.raises(BadInput, match="megapixels"):
        read_image(path)


def test_a_folder_is_read_in_natural_order_without_its_clutter(tmp_path):
    for name in "10.png", "2.JPG", "B.png", "a.png", "._2.png":
        write(tmp_path / name)
    (tmp_path / "Thumbs.db").write_text("x")
    (tmp_path / "old.png").mkdir()
    assert [photo.name for photo in every_photo(tmp_path, None)] == ["2.JPG", "10.png", "a.png", "B.png"]


def test_a_missing_or_empty_folder_is_refused(tmp_path):
    with pytest.raises(BadInput, match="no photos"):
        photo_paths(tmp_path)
    with pytest.raises(BadInput, match="cannot be read"):
        photo_paths(tmp_path / "gone")
    (tmp_path / "IMG_1.DNG").touch()
    with pytest.raises(BadInput, match="DNG files cannot be read"):
        photo_paths(tmp_path)


def test_a_folder_plays_as_a_camera_and_goes_on_after_a_damaged_photo(tmp_path):
    write(tmp_path / "1.png"), (tmp_path / "2.png").write_text("x"), write(tmp_path / "3.png")
    camera = Playback(tmp_path)
    first = camera.read()
    with pytest.raises(BadInput, match=r"2\.png"):
        camera.read()
    last = camera.read()
    assert (first.name, last.name, camera.read()) == ("1.png", "3.png", None)
    assert last.time > first.time


def test_a_video_plays_every_frame_with_its_time(tmp_path):
    writer = cv2.VideoWriter(str(tmp_path / "a.avi"), cv2.VideoWriter.fourcc(*"MJPG"), 25, (64, 48))
    for shade in 40, 120, 200:
        writer.write(np.full((48, 64, 3), shade, np.uint8))
    writer.release()
    name = b"Pr\xfcfung 100%d.avi" if sys.platform == "linux" else "Prüfung 100%d.avi"  # Linux takes any bytes
    camera = Playback((tmp_path / "a.avi").rename(tmp_path / os.fsdecode(name)))
    frames = list(iter(camera.read, None))
    camera.close()
    assert [frame.image.mean() for frame in frames] == pytest.approx([40, 120, 200], abs=4)
    assert [frame.time for frame in frames] == pytest.approx([0, 0.04, 0.08])


def test_what_is_no_video_is_refused(tmp_path):
    with pytest.raises(BadInput, match="no video file"):
        Playback(tmp_path / "a.mp4")
    (tmp_path / "a.mp4").write_text("not a video")
    with pytest.raises(BadInput, match="damaged"):
        Playback(tmp_path / "a.mp4")
