from dataclasses import replace
from functools import cache

import cv2
import numpy as np
import pytest

from core.calibration import NO_MARKERS, Markers, survey_board
from core.calibration.boards import STOCK_BOARDS, Chessboard, GridBoard, board_picture, board_pose, find_markers
from core.calibration.boards.detection import pose_and_inliers
from core.calibration.boards.kinds import UNIT_SQUARE
from core.errors import BadInput
from core.geometry import Intrinsics, Pose
from core.progress import Progress
from core.reconstruction import middle_of
from core.rendering import board_sheet, camera_at, dome
from tests.calibration.scenes import (
    CAMERA,
    DISTANCE,
    bare_table,
    loose_code,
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
    return round_the_board(STOCK_BOARDS[kind], 8, with_part=kind != "chessboard")


@cache
def loose_scene(kind):
    prefix = "Q" if kind == "loose-qr" else ""
    places = {f"{prefix}{n}": Pose.from_rotvec((0, 0, turn), (x, y, 0)) for n, (x, y, turn) in enumerate(LOOSE_PLACES)}
    solids = [bare_table(), *(loose_code(STOCK_BOARDS[kind], name, place) for name, place in places.items())]
    poses = dome(10, 0.4, (0.11, 0.11, 0), np.radians([45, 80]))
    return [shot(pose, solids, seed) for seed, pose in enumerate(poses)], poses, places, solids


@pytest.mark.parametrize("kind", ["charuco", "grid", "qr", "chessboard"])
def test_every_photo_is_placed_to_hundredths_of_a_millimetre(kind):
    (images, poses), spot = scene(kind), middle_of(STOCK_BOARDS[kind]) - (0, 0, 0.02)
    found = survey_board(photos_of(images), STOCK_BOARDS[kind], CAMERA, Progress())
    assert not found.set_aside
    shifts = np.array([shift_mm(v.camera_from_board, pose, spot) for v, pose in zip(found.views, poses, strict=True)])
    assert np.linalg.norm(shifts, axis=1).max() < 0.05
    assert np.linalg.norm(shifts.mean(axis=0)) < 0.015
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
    overhead = [shot(camera_at(turn, np.radians(89), DISTANCE, middle), solids) for turn in range(5)]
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


@pytest.mark.parametrize("wrong", [{"squares": (8, 11)}, {"squares": (12, 8)}, {"dictionary": "DICT_4X4_100"}])
def test_a_file_for_another_board_places_nothing(wrong):
    with pytest.raises(BadInput):
        survey_board(photos_of(scene("charuco")[0]), CHARUCO.model_copy(update=wrong), CAMERA, Progress())


def test_a_wrong_calibration_is_refused():
    photos = photos_of(scene("charuco")[0][:3])
    with pytest.raises(BadInput, match="calibration is for 640 x 480"):
        survey_board(photos, CHARUCO, Intrinsics.pinhole((640, 480), 600), Progress())
    with pytest.raises(BadInput, match="this camera and lens"):
        survey_board(photos, CHARUCO, Intrinsics.pinhole(CAMERA.size, 500), Progress())
    with pytest.raises(BadInput, match="at one size"):
        survey_board(photos_of([BLANK, BLANK.T]), CHARUCO, None, Progress())


def test_a_chessboard_that_looks_the_same_turned_round_is_refused():
    with pytest.raises(BadInput, match="opposite sides"):
        survey_board(photos_of([BLANK]), Chessboard(squares=(9, 7), square_mm=20), CAMERA, Progress())


def test_a_second_copy_of_the_board_does_not_mislead():
    middle, sheet = middle_of(CHARUCO), board_sheet(CHARUCO)
    pose = camera_at(np.pi / 2, np.radians(70), DISTANCE, middle - (0, 0.04, 0))
    markers = find_markers(shot(pose, [sheet, sheet.moved(Pose.from_translation((0.01, -0.27, 0)))]), CHARUCO)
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


@pytest.mark.parametrize("kind", ["charuco", "grid", "qr", "chessboard"])
def test_a_large_soft_photo_is_measured_as_well(kind):
    px_per_m, margin = 9000, 200
    image = np.pad(board_picture(STOCK_BOARDS[kind], px_per_m), margin, constant_values=255)
    markers = find_markers(cv2.GaussianBlur(image, (0, 0), 2.5), STOCK_BOARDS[kind])
    assert len(markers.points) >= 32
    assert np.abs(markers.points[:, :2] * px_per_m + margin - 0.5 - markers.pixels).max() < 0.15
