import json
from contextlib import suppress
from dataclasses import replace

import cv2
import numpy as np
import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from core.calibration.lens import camera_file_in, read_camera, save_camera, save_ros_camera
from core.errors import BadInput
from tests.calibration.scenes import CAMERA

K, D = CAMERA.matrix, CAMERA.distortion
KALIBR = """cam0:
  camera_model: pinhole
  distortion_model: radtan
  distortion_coeffs: [-0.15, 1e-1, 0, 0]
  intrinsics: [1000, 999, 484, 355]
  resolution: [960, 720]
"""
ECHOED = """height: 720
width: 960
distortion_model: "plumb_bob"
d: [-0.15, 0.1, 0.0, 0.0, 0.0]
k: [1000.0, 0.0, 484.0, 0.0, 999.0, 355.0, 0.0, 0.0, 1.0]
---
"""
REALSENSE = {"fx": 1000, "fy": 999, "ppx": 484, "ppy": 355, "width": 960, "height": 720, "coeffs": D.tolist()}
USUAL = {"image_width": 960, "image_height": 720, "camera_matrix": K, "distortion_coefficients": D[None]}


def opencv(suffix=".yml", usual=USUAL, **changes):
    storage = cv2.FileStorage(suffix, cv2.FILE_STORAGE_WRITE | cv2.FILE_STORAGE_MEMORY)
    for key, value in (usual | changes).items():
        storage.write(key, value)
    return storage.releaseAndGetString()


def same(camera, other=CAMERA):
    return (camera.size, *camera.matrix.flat, *camera.distortion) == (other.size, *other.matrix.flat, *other.distortion)


@pytest.fixture
def read(tmp_path):
    def read(content, pictures=None, encoding="utf-8"):
        text = content if isinstance(content, str) else json.dumps(content, default=np.ndarray.tolist)
        (tmp_path / "Kamera ä").write_text(text, encoding, newline="\r\n")
        return read_camera(tmp_path / "Kamera ä", pictures)

    return read


@pytest.mark.parametrize("suffix", [".yml", ".xml", ".json"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_opencvs_file_reads_however_it_was_saved(read, suffix, encoding):
    assert same(read(opencv(suffix), encoding=encoding))


@pytest.mark.parametrize(
    "content",
    [
        KALIBR,
        ECHOED,
        REALSENSE | {"model": "distortion.brown_conrady"},
        REALSENSE | {"model": "distortion.inverse_brown_conrady"},
        {"serial": "1", "color": REALSENSE | {"model": 2}},
        "Width:\t960\nHeight:\t720\nPPX:\t484\nPPY:\t355\nFx:\t1000\nFy:\t999\nDistortion:\tInverse Brown Conrady\n"
        "Coeffs:\t-0.15  \t0.1  \t0  \t0  \t0\n",
        opencv(".xml", {"cameraMatrix": K, "dist_coeffs": D[None], "cameraResolution": "960 720"})
        .replace('>"', ">")
        .replace('"<', "<"),
        opencv(usual={"cameraMatrix": K, "cameraMatrix_std_dev": K, "dist_coeffs": D[None]})
        + "cameraResolution: [ 960, 720 ]",
        opencv(camera_matrix=K.T.copy()),
        opencv(distortion_coefficients=D[None, :4]),
        {"camera_matrix": K, "distortion": D, "image_size": [960, 720], "verdict": "pass"},
        {"mtx": K, "dist": [D], "size": [720, 960]},
        'Camera.type: "PinHole"\nCamera.width: 960\nCamera.height: 720\nCamera1.fx: 1000\nCamera1.fy: 999\n'
        "Camera1.cx: 484\nCamera1.cy: 355\nCamera1.k1: -0.15\nCamera1.k2: 0.1\nCamera1.p1: 0\nCamera1.p2: 0\n",
    ],
    ids=lambda content: str(content)[:30],
)
def test_the_files_of_other_tools_are_read(read, content):
    assert same(read(content))


def test_a_file_with_no_size_takes_that_of_the_pictures_if_its_centre_is_theirs(read, tmp_path):
    cv2.imwrite(str(tmp_path / "1.png"), np.zeros((720, 960), np.uint8))
    np.savez(tmp_path / "c.npz", mtx=K, dist=D[None])
    assert same(read_camera(tmp_path / "c.npz", tmp_path))
    for pictures, cause in (None, "no image_width"), ((1920, 1440), "not that of pictures of 1920 x 1440"):
        with pytest.raises(BadInput, match=cause):
            read({"camera_matrix": K, "dist_coeff": [D]}, pictures)


@pytest.mark.parametrize(
    ("focal", "terms"), [(600, (-0.03, 0.004, 0, 0)), (285, (-0.007, 0.043, -0.041, 0.008)), (1500, (0.2, 0.1, 0, 0))]
)
@pytest.mark.parametrize(
    "says", [{"camera_model": "fisheye"}, {"fisheye_model": 1}, {"distortion_model": "equidistant"}, {"model": 5}]
)
def test_a_fisheye_projects_as_opencvs_fisheye_model_does(read, focal, terms, says):
    matrix, angles = np.array([[focal, 0, 484.0], [0, focal, 355], [0, 0, 1]]), np.radians(np.arange(1, 79))
    camera = read({"K": matrix, "D": terms, "DIM": [960, 720]} | says)
    rays = np.column_stack([0.8 * np.sin(angles), 0.6 * np.sin(angles), np.cos(angles)])
    pixels = cv2.fisheye.projectPoints(rays[None], np.zeros(3), np.zeros(3), matrix, np.array(terms, float))[0][0]
    shown = (pixels < (960, 720)).all(axis=1)
    assert np.abs(camera.project(rays) - pixels)[shown].max() < 0.15
    assert np.abs(camera.project(camera.rays(pixels[shown])) - pixels[shown]).max() < 0.01


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (opencv(image_height="tall"), "size is not made of numbers"),
        (opencv(camera_matrix=K[::-1].copy()), "form"),
        (opencv(camera_matrix=K * np.nan), "not made of numbers"),
        (opencv(camera_matrix=K + np.diag([2, 0], 1)), "skew"),
        (opencv(camera_matrix=5), "3 x 3"),
        (opencv(distortion_coefficients=np.ones((1, 14))), "tilted sensor"),
        (opencv(distortion_coefficients=np.ones((1, 12))), "thin prism"),
        (opencv(distortion_coefficients=np.ones((1, 3))), "4, 5 or 8"),
        ({"K": K, "D": [-0.03, 0.004, 0, 0], "DIM": [960, 720]}, "may be a fisheye's"),
        ({"K": K, "RadialDistortion": [-0.1, 0], "size": [960, 720]}, "radialdistortion.*no known form"),
        (KALIBR.replace("radtan", "fov"), "fov"),
        (KALIBR.replace("pinhole", "omni"), "omni"),
        (KALIBR.replace("pinhole", "ds").replace("[1000,", "[-0.2, 0.6, 1000,"), "'ds'"),
        (KALIBR + KALIBR.replace("cam0", "cam1"), "several cameras"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_camera_that_cannot_be_modelled_is_refused_with_the_cause(read, content, cause):
    with pytest.raises(BadInput, match=cause):
        read(content)


@pytest.mark.parametrize("terms", [[-0.1, 1e-7, 0, 0, 0], np.arange(8) / 70])
@pytest.mark.parametrize(
    ("write", "name"), [(save_camera, "camera.yml"), (save_camera, "Camera.XML"), (save_ros_camera, "camera.yaml")]
)
def test_what_is_written_reads_back_exactly_as_its_folders_own(tmp_path, write, name, terms):
    assert camera_file_in(tmp_path) is None
    write(tmp_path / name, camera := replace(CAMERA, distortion=np.array(terms)))
    assert same(read_camera(camera_file_in(tmp_path)), camera)


def test_a_ros_file_has_all_that_ros_requires(tmp_path):
    save_ros_camera(tmp_path / "c.yaml", CAMERA)
    fields = yaml.safe_load((tmp_path / "c.yaml").read_text())
    assert fields["distortion_model"] == "plumb_bob" and fields["rectification_matrix"]["rows"] == 3
    assert fields["projection_matrix"] == {"rows": 3, "cols": 4, "data": [1000, 0, 484, 0, 0, 999, 355, 0, 0, 0, 1, 0]}


@settings(max_examples=150)
@given(
    st.sampled_from([KALIBR, ECHOED, KALIBR.replace("radtan", "equi")]),
    st.integers(0, 150),
    st.integers(0, 9),
    st.text("[]{}:,-&*!\n 1e", max_size=5),
)
def test_any_damage_to_a_camera_file_is_read_or_refused(tmp_path_factory, text, place, cut, put):
    (path := tmp_path_factory.getbasetemp() / "c.yaml").write_text(text[:place] + put + text[place + cut :])
    with suppress(BadInput):
        assert read_camera(path).focal > 0
