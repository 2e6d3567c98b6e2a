from dataclasses import replace
from functools import cache

import cv2
import numpy as np
import pytest

from core.calibration import Markers, View, survey_board
from core.calibration.board_survey import NO_MARKERS
from core.calibration.boards import STOCK_BOARDS, Chessboard, GridBoard, board_picture, board_pose, find_markers
from core.calibration.boards.kinds import UNIT_SQUARE
from core.calibration.boards.planar_poses import pose_and_inliers
from core.calibration.lens import require_lens_fits_poses
from core.errors import BadInput
from core.geometry import Intrinsics, Pose
from core.progress import Progress
from core.reconstruction import middle_of
from core.rendering import board_sheet, camera_at, dome, printed, sheet
from tests.calibration.scenes import (
    CAMERA,
    DISTANCE,
    bare_table,
    loose_code,
    part_at,
    photos_of,
    round_the_board,
    shift_mm,
    shot,
)

CHARUCO = STOCK_BOARDS["charuco"]
BLANK = np.full(CAMERA.size[::-1], 128, np.uint8)
LOOSE_PLACES = [(0, 0, 0), (0.13, -0.02, 0.5), (0.24, 0.06, 2), (0.2, 0.19, -1), (0.06, 0.21, 3), (-0.02, 0.1, 0.2)]


@cache
def scene(kind):
    return round_the_board(STOCK_BOARDS[kind], 8, with_part=kind not in ("chessboard", "circles"))


@cache
def loose_scene(kind):
    prefix = "Q" if kind == "loose-qr" else ""
    places = {
        f"{prefix}{n}": Pose.from_rotvec((0, 0, rotation), (x, y, 0)) for n, (x, y, rotation) in enumerate(LOOSE_PLACES)
    }
    solids = [bare_table(), *(loose_code(STOCK_BOARDS[kind], name, place) for name, place in places.items())]
    poses = dome(10, 0.4, (0.11, 0.11, 0), np.radians([45, 80]))
    return [shot(pose, solids, seed) for seed, pose in enumerate(poses)], poses, places, solids


@pytest.mark.parametrize("kind", ["charuco", "grid", "aprilgrid", "qr", "chessboard", "circles"])
def test_every_photo_is_placed_to_hundredths_of_a_millimetre(kind):
    (images, poses), spot = scene(kind), np.append(STOCK_BOARDS[kind].extent.mean(axis=0), 0) - (0, 0, 0.02)
    found = survey_board(photos_of(images), STOCK_BOARDS[kind], CAMERA, Progress())
    assert not found.set_aside
    shifts = np.array([shift_mm(v.camera_from_board, pose, spot) for v, pose in zip(found.views, poses, strict=True)])
    assert np.linalg.norm(shifts, axis=1).max() < 0.05
    assert np.linalg.norm(shifts.mean(axis=0)) < (0.04 if kind == "circles" else 0.015)
    for view, pose in zip(found.views, poses, strict=True):
        assert np.abs(CAMERA.project(pose.apply(view.markers.points)) - view.markers.pixels).max() < 0.3


@pytest.mark.parametrize("kind", ["loose-qr", "loose-markers"])
@pytest.mark.parametrize("camera", [CAMERA, None], ids=["calibrated", "uncalibrated"])
def test_loose_codes_are_laid_out_from_the_photos(kind, camera):
    images, poses, places, _ = loose_scene(kind)
    found = survey_board(photos_of(images), STOCK_BOARDS[kind], camera, Progress())
    assert found.board.places.keys() == places.keys()
    for name, place in found.board.places.items():
        assert (place.inverse() @ places[name]).distance < 0.0001
        assert (place.inverse() @ places[name]).angle < np.radians(0.1)
    for view, pose in zip(found.views, poses, strict=True):
        assert np.linalg.norm(shift_mm(view.camera_from_board, pose, np.array([0.11, 0.11, 0]))) < 0.7


def test_a_layout_keeps_its_frame_when_it_is_worked_out_again():
    images, _, places, _ = loose_scene("loose-markers")
    earlier = STOCK_BOARDS["loose-markers"].model_copy(update={"layout": {"3": (10, 20, 30)}})
    board = survey_board(photos_of(images), earlier, CAMERA, Progress()).board
    assert board.layout["3"] == pytest.approx((10, 20, 30))
    assert (board.places["0"].inverse() @ board.places["3"]).matrix == pytest.approx(places["3"].matrix, abs=1e-3)


def test_a_loose_code_that_was_printed_twice_is_left_out():
    board, (_, poses, _, solids) = STOCK_BOARDS["loose-markers"], loose_scene("loose-markers")
    solids = [*solids, loose_code(board, "2", Pose.from_translation((0.09, 0.08, 0)))]
    found = survey_board(photos_of([shot(pose, solids) for pose in poses[6:]]), board, CAMERA, Progress())
    assert list(found.board.layout) == ["0", "1", "3", "4", "5"]


def test_a_loose_code_that_slipped_is_outvoted():
    images, poses, _, solids = loose_scene("loose-markers")
    slipped = [*solids[:-1], solids[-1].moved(Pose.from_translation((0.006, 0, 0)))]
    images = [*images[:7], *(shot(pose, slipped) for pose in poses[7:])]
    found = survey_board(photos_of(images), STOCK_BOARDS["loose-markers"], CAMERA, Progress())
    for view, pose in zip(found.views, poses, strict=True):
        assert np.linalg.norm(shift_mm(view.camera_from_board, pose, np.array([0.11, 0.11, 0]))) < 0.3


def test_the_photos_calibrate_the_camera():
    camera = survey_board(photos_of(scene("charuco")[0]), CHARUCO, None, Progress()).camera
    pixels = np.mgrid[150:850:100, 100:650:100].reshape(2, -1).T
    assert np.abs(camera.project(CAMERA.rays(pixels)) - pixels).max() < 2


def test_photos_that_cannot_fix_the_lens_are_refused():
    solids, middle = [board_sheet(CHARUCO)], middle_of(CHARUCO)
    overhead = [shot(camera_at(rotation, np.radians(89), DISTANCE, middle), solids) for rotation in range(5)]
    with pytest.raises(BadInput, match="camera file"):
        survey_board(photos_of(overhead), CHARUCO, None, Progress())
    with pytest.raises(BadInput, match="takes 5 photos"):
        survey_board(photos_of(scene("charuco")[0][:3]), CHARUCO, None, Progress())


def test_a_photo_without_the_board_is_set_aside_with_a_note():
    found = survey_board(photos_of([BLANK, scene("qr")[0][0]]), STOCK_BOARDS["qr"], CAMERA, Progress())
    assert (found.set_aside, [view.photo.name for view in found.views]) == ({"0.png": NO_MARKERS}, ["1.png"])


@pytest.mark.parametrize("board", STOCK_BOARDS.values(), ids=STOCK_BOARDS)
def test_no_board_in_any_photo_is_refused(board):
    noise = np.random.default_rng(0).integers(0, 256, (120, 160), np.uint8)
    for image in noise, noise[:1, :1], noise[:3]:
        with pytest.raises(BadInput, match="No photo shows the board"):
            survey_board(photos_of([image]), board, None, Progress())


@pytest.mark.parametrize(
    ("kind", "wrong", "cause"),
    [
        ("charuco", {"squares": (8, 11)}, "swapped.*11 x 8"),
        ("charuco", {"squares": (10, 7)}, "inner corners.*11 x 8"),
        ("chessboard", {"squares": (9, 6)}, "inner corners.*10 x 7"),
        ("charuco", {"dictionary": "DICT_4X4_100"}, "dictionary.*DICT_5X5"),
        ("grid", {"markers": (5, 8)}, "swapped.*8 x 5"),
        ("charuco", {"squares": (12, 8)}, "No photo shows"),
    ],
)
def test_a_board_that_is_described_wrongly_is_refused_with_the_mistake(kind, wrong, cause):
    with pytest.raises(BadInput, match=cause):
        survey_board(photos_of(scene(kind)[0][-2:]), STOCK_BOARDS[kind].model_copy(update=wrong), CAMERA, Progress())


def test_mirrored_markers_are_named():
    with pytest.raises(BadInput, match="mirrored"):
        survey_board(photos_of([image[:, ::-1].copy() for image in scene("charuco")[0]]), CHARUCO, None, Progress())


def test_a_charuco_board_of_the_other_layout_is_placed_as_it_was_printed():
    (images, poses), stated = scene("charuco"), CHARUCO.model_copy(update={"legacy": True})
    middle_only = cv2.bitwise_and(images[-1], cv2.circle(0 * BLANK, (480, 360), 150, 255, -1))  # which fits both
    found = survey_board(photos_of([*images, middle_only]), stated, CAMERA, Progress())
    assert found.board == CHARUCO and not found.set_aside
    for view, pose in zip(found.views, [*poses, poses[-1]], strict=True):
        assert np.linalg.norm(shift_mm(view.camera_from_board, pose, middle_of(CHARUCO))) < 0.3


def changed(fx=1.0, fy=1.0, cx=0, distortion=1.0):
    matrix = CAMERA.matrix * np.diag([fx - 1, fy - 1, 0]) + CAMERA.matrix + cx * np.eye(3, k=2)
    return Intrinsics(CAMERA.size, matrix, distortion * CAMERA.distortion)


@pytest.mark.parametrize(
    ("camera", "cause"),
    [
        (changed(1.03, 1.03), "focal length of about (99[89]|100[01]) px"),
        (changed(0.985, 0.985), "focal length"),
        (changed(cx=20), "centre (19|20|21) px"),
        (changed(distortion=0), "distortion"),
    ],
)
def test_a_lens_that_the_photos_contradict_is_refused(camera, cause):
    with pytest.raises(BadInput, match=cause):
        survey_board(photos_of(scene("charuco")[0]), CHARUCO, camera, Progress())


def test_a_lens_that_is_only_a_little_off_is_let_pass():
    assert (
        len(survey_board(photos_of(scene("charuco")[0]), CHARUCO, changed(1.003, 1.003, 3, 1.1), Progress()).views) == 8
    )


def test_photos_with_given_poses_show_a_wrong_focal_length_too():
    poses = [camera_at(0.3 * n, np.radians(50 + 15 * (n % 2)), 0.35, (0.02 * n, 0, 0)) for n in range(8)]
    solids = [sheet(printed(np.random.default_rng(0), (900, 900)), 1500, (-0.25, -0.3, 0)), part_at((0.05, 0, 0))]
    views = [View(*each) for each in zip(photos_of([shot(pose, solids) for pose in poses]), poses, strict=True)]
    require_lens_fits_poses(views, CAMERA, Progress())
    with pytest.raises(BadInput, match="focal length"):
        require_lens_fits_poses(views, changed(1.04, 1.04), Progress())


def test_a_wrong_calibration_is_refused():
    photos = photos_of(scene("charuco")[0][:3])
    with pytest.raises(BadInput, match="calibration is for 640 x 480"):
        survey_board(photos, CHARUCO, Intrinsics.pinhole((640, 480), 600), Progress())
    with pytest.raises(BadInput, match="lens"):
        survey_board(photos, CHARUCO, Intrinsics.pinhole(CAMERA.size, 500), Progress())
    with pytest.raises(BadInput, match="at one size"):
        survey_board(photos_of([BLANK, BLANK.T]), CHARUCO, None, Progress())


def test_a_chessboard_that_looks_the_same_turned_round_is_refused():
    with pytest.raises(BadInput, match="opposite sides"):
        survey_board(photos_of([BLANK]), Chessboard(squares=(9, 7), square_mm=20), CAMERA, Progress())


def test_a_second_copy_of_the_board_does_not_mislead():
    middle, paper = middle_of(CHARUCO), board_sheet(CHARUCO)
    pose = camera_at(np.pi / 2, np.radians(70), DISTANCE, middle - (0, 0.04, 0))
    markers = find_markers(shot(pose, [paper, paper.moved(Pose.from_translation((0.01, -0.27, 0)))]), CHARUCO)
    assert np.linalg.norm(shift_mm(board_pose(markers, CAMERA), pose, middle)) < 0.05


def test_stray_points_are_dropped():
    markers = find_markers(scene("charuco")[0][4], CHARUCO)
    pixels = markers.pixels.copy()
    pixels[[0, 9, 20]] += [[30, 0], [0, 1], [-3, 3]]
    pose, kept = pose_and_inliers(replace(markers, pixels=pixels), CAMERA)
    assert not (kept.pixels[:, None] == pixels[[0, 9, 20]]).all(axis=2).any()
    assert np.linalg.norm(shift_mm(pose, scene("charuco")[1][4], middle_of(CHARUCO))) < 0.05


def test_a_small_far_square_gives_no_pose_since_its_mirror_image_fits_as_well():
    points = np.column_stack([UNIT_SQUARE * 0.02, np.zeros(4)])
    near, far = (camera_at(0.3, np.radians(60), distance) for distance in (0.15, 1.5))
    seen = [Markers(points, CAMERA.project(pose.apply(points)), np.zeros((0, 4, 2))) for pose in (near, far)]
    assert (board_pose(seen[0], CAMERA).inverse() @ near).angle < 1e-4
    assert board_pose(seen[1], CAMERA) is None


def test_one_apriltag_is_a_board():
    tag = GridBoard(markers=(1, 1), marker_mm=48, gap_mm=1, dictionary="DICT_APRILTAG_36h11", ids=(7,))
    pose = camera_at(1, np.radians(55), 0.3, middle_of(tag))
    found = board_pose(find_markers(shot(pose, [bare_table(), board_sheet(tag)]), tag), CAMERA)
    assert np.linalg.norm(shift_mm(found, pose, middle_of(tag))) < 0.3


@pytest.mark.parametrize("kind", ["charuco", "grid", "aprilgrid", "qr", "chessboard", "circles"])
def test_a_large_soft_photo_is_measured_as_well(kind):
    px_per_m, margin = 9000, 200
    image = np.pad(board_picture(STOCK_BOARDS[kind], px_per_m), margin, constant_values=255)
    markers = find_markers(cv2.GaussianBlur(image, (0, 0), 2.5), STOCK_BOARDS[kind])
    assert len(markers.points) >= 32
    assert np.abs(markers.points[:, :2] * px_per_m + margin - 0.5 - markers.pixels).max() < 0.15
