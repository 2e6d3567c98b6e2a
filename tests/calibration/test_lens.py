import json
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from app.services.calibration.lens import with_lens
from core.calibration import Calibration, detect_boards
from core.calibration.boards import STOCK_BOARDS
from core.calibration.lens import (
    AutoCapture,
    coverage,
    fit_lens,
    least_covered,
    read_camera,
    save_camera,
    save_ros_camera,
)
from core.errors import BadInput
from core.geometry import Intrinsics, Pose
from core.progress import Progress
from tests.calibration.samples import BOARD, facing_poses, markers_at, points_of
from tests.calibration.scenes import CAMERA, photos_of, round_the_board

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
d:
- -0.15
- 0.1
- 0.0
- 0.0
- 0.0
k: [1000.0, 0.0, 484.0, 0.0, 999.0, 355.0, 0.0, 0.0, 1.0]
---
"""
REALSENSE = {
    "fx": 1000,
    "fy": 999,
    "ppx": 484,
    "ppy": 355,
    "width": 960,
    "height": 720,
    "coeffs": [-0.15, 0.1, 0, 0, 0],
}


def detections(count=20, seed=0, camera=CAMERA, aside=0.13, turns=(0.35, 0.35, 0.5), shrunk=1.0):
    rng, found = np.random.default_rng(seed), {}
    for number, pose in enumerate(facing_poses(count, rng, turns, aside=aside)):
        points = points_of(BOARD)
        markers = markers_at(pose, shrunk * (points - points.mean(axis=0)) + points.mean(axis=0), rng, 0.15, camera)
        shown = np.all((markers.pixels > 0) & (markers.pixels < camera.size), axis=1)
        found[str(number)] = replace(markers, points=markers.points[shown], pixels=markers.pixels[shown])
    return found


def test_photos_all_over_the_picture_pass_and_give_the_lens():
    lens = fit_lens(detections(), CAMERA.size)
    assert lens.verdict.passed and not lens.camera.distortion[4]
    assert lens.camera.matrix == pytest.approx(CAMERA.matrix, abs=1.5)
    assert lens.held_out == pytest.approx(0.15 * np.sqrt(2), rel=0.1)


def test_photos_of_the_middle_alone_fit_well_and_still_fail():
    verdict = fit_lens(detections(8, aside=0.005, shrunk=0.6), CAMERA.size).verdict
    assert verdict.figures[0].holds and not verdict.passed and "corners" in verdict.advice[0]


def test_the_stated_uncertainty_is_about_the_true_error():
    lenses = [fit_lens(detections(10, seed), CAMERA.size) for seed in range(12)]
    ratios = [(lens.camera.matrix[0, 0] - 1000) / np.sqrt(lens.covariance[0, 0]) for lens in lenses]
    assert 0.4 < np.sqrt(np.mean(np.square(ratios))) < 1.5


def test_more_terms_are_used_only_where_held_out_photos_want_them():
    wide = Intrinsics(CAMERA.size, Intrinsics.pinhole(CAMERA.size, 600).matrix, np.array([-0.3, 0.3, 0, 0, -0.15]))
    lens = fit_lens(detections(30, camera=wide, aside=0.24), wide.size)
    assert lens.camera.distortion[4] == pytest.approx(-0.15, abs=0.02)


def test_a_shaken_photo_is_named():
    found = detections(8)
    found["3"] = replace(found["3"], pixels=np.random.default_rng(0).normal(found["3"].pixels, 1.5))
    lens = fit_lens(found, CAMERA.size)
    assert lens.outliers == ["3"] and not lens.verdict.passed and "3 most of all" in lens.verdict.advice[0]


def test_a_board_that_is_never_tilted_is_refused():
    with pytest.raises(BadInput, match="too much alike"):
        fit_lens(detections(turns=(0.01, 0.01, 0.5)), CAMERA.size)


@pytest.mark.parametrize("legacy", [False, True])
def test_a_charuco_board_is_read_in_the_layout_that_it_was_printed_in(legacy):
    printed = STOCK_BOARDS["charuco"].model_copy(update={"legacy": legacy})
    images, poses = round_the_board(printed, 1, with_part=False)
    seen = detect_boards(photos_of(images), printed.model_copy(update={"legacy": not legacy}), None, Progress())
    markers = seen.markers["0.png"]
    assert np.abs(CAMERA.project(poses[0].apply(markers.points)) - markers.pixels).max() < 0.5


def test_the_map_points_to_where_the_board_has_not_been():
    markers = detections(1)["0"]
    left = replace(markers, pixels=np.array([[0.0, 0], [959, 0], [959, 300], [400, 719], [0, 719]]))
    assert least_covered(coverage([left] * 2, CAMERA.size)) == "bottom right corner"
    assert least_covered(np.full((6, 8), 2)) is None


def test_a_photo_is_taken_once_the_board_rests_somewhere_new():
    here, there = detections(2).values()
    collector = AutoCapture(CAMERA.size[0])
    frames = [(None, 0), (here, 0.1), (here, 0.6), (there, 0.7), (there, 1.0), (there, 1.2)]
    said = [collector.why_not(markers, time, [here]) for markers, time in frames]
    assert said == ["Show the board", "Hold still", "Move or tilt the board", "Hold still", "Hold still", ""]


def test_another_lens_needs_a_new_hand_eye():
    calibration = Calibration(CAMERA, hand_eye=Pose.identity())
    assert with_lens(calibration, replace(CAMERA), None).hand_eye
    assert with_lens(calibration, replace(CAMERA, matrix=CAMERA.matrix + np.eye(3, k=2)), None).hand_eye is None


def same(camera, other):
    return (camera.size, *camera.matrix.flat, *camera.distortion) == (other.size, *other.matrix.flat, *other.distortion)


@pytest.mark.parametrize("text", [KALIBR, ECHOED, json.dumps(REALSENSE | {"model": "distortion.brown_conrady"})])
def test_the_files_of_other_tools_are_read(tmp_path, text):
    (tmp_path / "c").write_text(text, "utf-8-sig", newline="\r\n")
    assert same(read_camera(tmp_path / "c"), CAMERA)


@pytest.mark.parametrize(
    ("text", "named"),
    [
        (KALIBR.replace("radtan", "equidistant"), "equidistant"),
        (KALIBR.replace("radtan", "fov"), "fov"),
        (KALIBR.replace("pinhole", "omni"), "omni"),
        (KALIBR + KALIBR.replace("cam0", "cam1"), "several cameras"),
        (json.dumps(REALSENSE | {"model": "inverse_brown_conrady"}), "inverse_brown_conrady"),
        (json.dumps(REALSENSE), "does not name their model"),
    ],
)
def test_a_lens_model_that_is_not_ours_is_refused_by_name(tmp_path, text, named):
    (tmp_path / "c").write_text(text)
    with pytest.raises(BadInput, match=named):
        read_camera(tmp_path / "c")


@pytest.mark.parametrize("terms", [[-0.1, 1e-7, 0, 0, 0], np.arange(8) / 70])
@pytest.mark.parametrize(
    ("write", "name"), [(save_camera, "c.yml"), (save_camera, "c.XML"), (save_ros_camera, "c.yaml")]
)
def test_what_is_written_reads_back_exactly(tmp_path, write, name, terms):
    write(tmp_path / name, camera := replace(CAMERA, distortion=np.array(terms)))
    assert same(read_camera(tmp_path / name), camera)


def test_a_ros_file_has_all_that_ros_requires(tmp_path):
    save_ros_camera(tmp_path / "c.yaml", CAMERA)
    fields = yaml.safe_load((tmp_path / "c.yaml").read_text())
    assert fields["distortion_model"] == "plumb_bob" and fields["rectification_matrix"]["rows"] == 3
    assert fields["projection_matrix"] == {"rows": 3, "cols": 4, "data": [1000, 0, 484, 0, 0, 999, 355, 0, 0, 0, 1, 0]}


@settings(max_examples=150)
@given(
    st.sampled_from([KALIBR, ECHOED]), st.integers(0, 150), st.integers(0, 9), st.text("[]{}:,-&*!\n 1e", max_size=5)
)
def test_any_damage_to_a_camera_file_is_read_or_refused(tmp_path_factory, text, place, cut, put):
    (path := tmp_path_factory.getbasetemp() / "c.yaml").write_text(text[:place] + put + text[place + cut :])
    with suppress(BadInput):
        assert read_camera(path).focal > 0
