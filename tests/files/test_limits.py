"""Files past a limit, what fuzzing has found, and a little fuzzing of each parser."""

import json
import os
from contextlib import suppress
from functools import partial

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from core import files
from core.calibration import read_poses
from core.calibration.boards import read_board
from core.calibration.hand_eye import USUAL_HEADER, read_robot_poses
from core.calibration.lens import read_camera, save_camera, save_ros_camera
from core.errors import BadInput
from core.geometry import Intrinsics
from core.imaging import folders, read_image
from core.landmarks.formats import Exported, coco_json, labelme_json, read_labelled
from core.progress import Progress

poses = partial(read_poses, photos=["a.png"])
labels = partial(read_labelled, connector="socket", known=(), progress=Progress())
LAUGHS = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(60))
PINHOLE = "intrinsics: [600, 600, 320, 240]\nresolution: [640, 480]\n"
REALSENSE = {"width": 640, "height": 480, "fx": 600, "fy": 600, "ppx": 320, "ppy": 240}
CHESSBOARD = {"type": "chessboard", "squares": [40, 7], "square_mm": 25}


@pytest.mark.parametrize(
    ("reader", "megabytes"),
    [(read_board, 1), (read_camera, 1), (read_robot_poses, 2), (poses, 16), (labels, 200), (read_image, 500)],
)
def test_a_file_past_its_limit_is_refused_by_its_size(tmp_path, reader, megabytes):
    (path := tmp_path / "huge.json").touch()
    os.truncate(path, megabytes * 10**6 + 1)
    with pytest.raises(BadInput, match=f"huge.json is over {megabytes} MB"):
        reader(path)
    path.unlink()


@pytest.mark.parametrize(
    ("reader", "text", "cause"),
    [
        (read_camera, LAUGHS + PINHOLE + "fisheye_model: *a60", "not a name"),
        (read_camera, LAUGHS + PINHOLE + "model: *a60", "not a name"),
        (read_camera, LAUGHS + "camera_matrix: *a60", "not made of numbers"),
        (read_camera, '<?xml version="1.0"?><opencv-matrix>' + "<a>" * 100_000, "not valid XML"),
        (read_camera, "a: !!opencv-matrix\n  " + "- " * 100_000, "not valid YAML"),
        (read_camera, json.dumps(REALSENSE | {"fx": "n/a"}), "matrix is not made of numbers"),
        (read_camera, json.dumps(REALSENSE | {"fx": 1e308}), "not made of numbers"),
        (read_camera, json.dumps(REALSENSE | {"fx": 6}), "in pixels"),
        (read_board, json.dumps(CHESSBOARD | {"square_mm": 5000}), "200.0 m long"),
        (read_board, '{"type": "qr", "size_mm": 70, "codes": {"a": [-4000, 0], "b": [4000, 0]}}', "8.1 m long"),
        (read_board, '{"type": "loose-markers", "marker_mm": 45, "dictionary": "\\ud800"}', "not one of"),
        (read_board, '{"type": "loose-qr", "size_mm": 45, "size_mm": 54}', "'size_mm' twice"),
        (read_robot_poses, USUAL_HEADER + "\n1" * 10_001, "over 10,000 rows"),
        (poses, "[" + "0," * 2_000_001, "over 2,000,000 values"),
        (labels, "[" * 100_000, "not valid JSON"),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) else "",
)
def test_a_small_file_cannot_cost_much_or_mislead(tmp_path, reader, text, cause):
    (tmp_path / "odd.json").write_text(text)
    with pytest.raises(BadInput, match=f"odd.json.*{cause}"):
        reader(tmp_path / "odd.json")


def test_a_folder_holds_only_so_many_photos(tmp_path, monkeypatch):
    monkeypatch.setattr(folders, "MAX_FILES", 2)
    for name in "1.png", "2.png", "._3.png", "notes.txt":
        (tmp_path / name).touch()
    assert len(folders.photo_paths(tmp_path)) == 2
    (tmp_path / "3.png").touch()
    with pytest.raises(BadInput, match="over 2 photos"):
        folders.photo_paths(tmp_path)


def test_a_model_file_unpacks_only_so_far(tmp_path):
    np.savez_compressed(tmp_path / "a.npz", zeros=np.zeros(10_000))
    assert files.read_arrays(tmp_path / "a.npz")["zeros"].shape == (10_000,)
    with pytest.raises(ValueError, match="unpacks"):
        files.read_arrays(tmp_path / "a.npz", 10_000)


@pytest.fixture(scope="module")
def samples(tmp_path_factory):
    folder, camera = tmp_path_factory.mktemp("samples"), Intrinsics.pinhole((8, 6), 9)
    photo, picture = Exported("a.png", (8, 6), np.ones((1, 2, 2))), np.arange(48, dtype=np.uint8).reshape(6, 8)
    for name in "a.png", "a.jpg", "a.tif", "a.bmp":
        cv2.imwrite(str(folder / name), picture)
    for name in "camera.yml", "camera.xml", "camera.json":
        save_camera(folder / name, camera)
    save_ros_camera(folder / "camera.yaml", camera)
    (folder / "labelme").write_bytes(labelme_json(photo, "ab"))
    (folder / "coco").write_bytes(coco_json([photo], "socket", "ab"))
    (folder / "poses").write_text(json.dumps({"a.png": np.eye(4).tolist()}))
    return folder


@pytest.mark.parametrize("kind", ["a.*", "camera.*", "labelme", "coco", "poses"])
@pytest.mark.filterwarnings("ignore::UserWarning")
@settings(max_examples=60)
@given(data=st.data())
def test_any_damage_is_read_soundly_or_refused(samples, kind, data):
    content = data.draw(st.sampled_from(sorted(samples.glob(kind)))).read_bytes()
    start, cut = data.draw(st.integers(0, len(content))), data.draw(st.integers(0, 4))
    put = data.draw(st.binary(max_size=3) | st.sampled_from([b"e999", b"NaN", b"null", b"-", b"[]", b"\\ud800"]))
    (path := samples / "damaged").write_bytes(content[:start] + put + content[start + cut :])
    with suppress(BadInput):
        match kind:
            case "a.*":
                assert read_image(path).shape[2] == 3
            case "camera.*":
                assert np.isfinite(read_camera(path).project([0.1, 0.1, 1])).all()
            case "poses":
                assert np.linalg.det(poses(path)["a.png"].rotation) == pytest.approx(1)
            case _:
                assert not any(
                    np.nanmax(one.instances, initial=0) > 9 for one in labels(path).photos if one.instances is not None
                )
