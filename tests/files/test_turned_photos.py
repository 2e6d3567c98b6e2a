"""A lens turns with its sensor, whatever EXIF says of how the camera was held."""

import json

import cv2
import numpy as np
import pytest
from PIL import ExifTags
from PIL import Image as Pillow

from app.services.parts.capture import Capture
from core.calibration.lens import save_camera
from core.devices.cameras import FolderCamera
from core.errors import BadInput
from core.geometry import Intrinsics
from core.imaging import photos_of_one_camera
from core.progress import Progress
from database import Side

PICTURE = cv2.resize(np.random.default_rng(0).integers(0, 256, (6, 8), np.uint8), (64, 48))
WIDE, TALL = Intrinsics.pinhole((64, 48), 60), Intrinsics.pinhole((48, 64), 60)
QUARTERS = {1: 0, 6: 1, 3: 2, 8: 3}  # clockwise, by which each tag turns the stored picture


def saved(folder, tags, by_phone=True):
    """A phone stores what its sensor saw. A program turns the pixels too, so that the tag undoes it."""
    paths = [folder / f"{number}.jpg" for number in range(len(tags))]
    for path, tag in zip(paths, tags, strict=True):
        exif = Pillow.Exif()
        exif.update({ExifTags.Base.Orientation: tag} | ({ExifTags.Base.Make: "Phone"} if by_phone else {}))
        Pillow.fromarray(np.rot90(PICTURE, 0 if by_phone else QUARTERS[tag])).save(path, exif=exif, quality=98)
    return paths


def assert_all_show(photos, picture):
    assert max(np.abs(photo.load()[..., 0] - picture.astype(int)).mean() for photo in photos) < 2


@pytest.mark.parametrize("camera", [None, WIDE])
@pytest.mark.parametrize("tags", [(1, 6, 8, 3), (1, 3), (6, 8)])
@pytest.mark.parametrize("by_phone", [True, False])
def test_photos_with_several_tags_come_out_the_same_way_up(tmp_path, camera, tags, by_phone):
    assert_all_show(photos_of_one_camera(saved(tmp_path, tags, by_phone), camera), PICTURE)


@pytest.mark.parametrize(("camera", "quarters"), [(None, 1), (TALL, 1), (WIDE, 0)])
def test_photos_with_one_tag_are_upright_unless_the_calibration_is_the_sensors(tmp_path, camera, quarters):
    assert_all_show(photos_of_one_camera(saved(tmp_path, (6, 6)), camera), np.rot90(PICTURE, -quarters))


def test_a_calibration_for_one_way_up_cannot_serve_two(tmp_path):
    with pytest.raises(BadInput, match="several ways up"):
        photos_of_one_camera(saved(tmp_path, (6, 8)), TALL)
    with pytest.raises(BadInput, match="lies on its side"):
        TALL.require_size(PICTURE, "1.jpg")


def test_a_folder_plays_the_same_way_up_throughout(tmp_path):
    saved(tmp_path, (1, 3))
    first, second = iter(FolderCamera(tmp_path).read, None)
    assert np.array_equal(first.image, second.image)


def test_they_are_stored_as_they_were_measured(workspace, tmp_path):
    paths, part = saved(tmp_path, (1, 6, 3)), workspace.parts.create("cup")
    save_camera(tmp_path / "camera.yml", WIDE)
    (tmp_path / "poses.json").write_text(json.dumps({path.name.upper(): np.eye(4).tolist() for path in paths}))
    capture = Capture(workspace, part.id, Side.FIRST)
    assert capture.import_photos(paths, tmp_path / "poses.json", tmp_path / "camera.yml", Progress()) == (3, [])
    assert_all_show([view.photo for view in workspace.parts.views(part.id)], PICTURE)
