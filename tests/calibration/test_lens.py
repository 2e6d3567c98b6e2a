from dataclasses import replace

import cv2
import numpy as np
import pytest

from app.services.calibration.lens import with_lens
from core.calibration import Calibration, detect_boards
from core.calibration.boards import STOCK_BOARDS, board_picture
from core.calibration.lens import (
    AutoCapture,
    coverage,
    fit_lens,
    least_covered,
)
from core.errors import BadInput
from core.geometry import Intrinsics, Pose
from core.progress import Progress
from tests.calibration.samples import BOARD, facing_poses, markers_at, points_of
from tests.calibration.scenes import CAMERA, photos_of, round_the_board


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
    assert lens.validation_error == pytest.approx(0.15 * np.sqrt(2), rel=0.1)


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


@pytest.mark.parametrize("kind", ["chessboard", "charuco", "aprilgrid"])
def test_every_sharpened_photo_of_a_fisheye_is_used(kind):
    size, focal, board, images = (800, 600), 290, STOCK_BOARDS[kind], []
    offsets = (np.dstack(np.indices(size[::-1])[::-1]) - (404, 296)) / focal
    angles = np.linalg.norm(offsets, axis=2, keepdims=True) + 1e-9
    rays = np.dstack([offsets * np.sin(angles) / angles, np.cos(angles)])
    picture = cv2.GaussianBlur(np.pad(board_picture(board, 2000), 40, constant_values=255), (0, 0), 1)
    for pose in facing_poses(7, np.random.default_rng(1), (0.18, 0.18, 0.6), board, aside=0.09):
        near = Pose.from_translation((0, 0, -0.25)) @ pose
        on_board = rays @ np.linalg.inv(near.matrix[:3, [0, 1, 3]]).T
        texels = np.where(on_board[..., 2:] > 0, 2000 * on_board[..., :2] / on_board[..., 2:] + 39.5, -9).clip(-9, 9e3)
        soft = cv2.GaussianBlur(cv2.remap(picture, texels.astype(np.float32), None, 1, borderValue=110), (0, 0), 0.7)
        images.append(cv2.addWeighted(soft, 2, cv2.GaussianBlur(soft, (0, 0), 2), -1.2, 25))
    seen = detect_boards(photos_of(images), board, None, Progress())
    lens = fit_lens(seen.markers, size)
    assert len(lens.residuals) == 7 and lens.camera.focal == pytest.approx(focal, rel=0.004)
    assert np.abs(lens.camera.project(rays[300, 100:700:50]) - np.c_[100:700:50, [300] * 12]).max() < 1
