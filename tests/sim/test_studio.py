import cv2
import numpy as np
import pytest

from core.calibration.boards import CharucoBoard, find_markers
from core.geometry import Intrinsics
from core.rendering import (
    RenderSettings,
    Studio,
    board_sheet,
    camera_at,
    cuboid,
    dome,
    prism,
    sheet,
    stepped_box,
    table,
)

CAMERA = Intrinsics((320, 240), np.array([[400, 0, 163.2], [0, 405, 117.6], [0, 0, 1]]), np.array([-0.2, 0.1, 0, 0, 0]))
CLEAN = RenderSettings(ambient=1, lamp=0, blur=0, noise=0)
SIZE = (0.12, 0.08, 0.05)


@pytest.fixture(scope="module")
def studio():
    return Studio(CAMERA)


def centroid(image):
    moments = cv2.moments(image[..., 0].astype(np.float32))
    return np.array([moments["m10"], moments["m01"]]) / moments["m00"]


@pytest.mark.parametrize("px_per_m", [500, 4000])
@pytest.mark.parametrize("printed", [True, False], ids=["print", "outline"])
def test_a_small_square_appears_where_the_camera_projects_it(studio, px_per_m, printed):
    side, corner = px_per_m // 100, np.array([0.1, 0.05, 0])
    square = np.full((side, side, 3), 255, np.uint8)
    margin = 5 * side * printed
    paper = np.pad(square, ((margin, margin), (margin, margin), (0, 0)))
    solid = sheet(paper, px_per_m, corner - np.array([margin, margin, 0]) / px_per_m)
    for pose in dome(6, 0.6, elevations=(0.7, 1.5)):
        (expected,) = CAMERA.project(pose.apply(corner + np.array([0.005, 0.005, 0])))
        assert np.linalg.norm(centroid(studio.photo(pose, [solid], CLEAN).image) - expected) < 0.05


@pytest.mark.parametrize("elevation", [0.5, 1.4])
def test_stripes_finer_than_the_pixels_turn_an_even_grey(studio, elevation):
    stripes = np.zeros((1600, 1600, 3), np.uint8)
    stripes[:, np.arange(1600) % 4 < 2] = 255
    for turn in (0, 0.7, np.pi / 2):
        image = studio.photo(camera_at(turn, elevation, 0.6), [sheet(stripes, 3000, (-0.27, -0.27, 0))], CLEAN).image
        # Unfiltered, they swing by 127. A real sensor's square pixels let up to 35 through.
        assert np.abs(image[100:140, 120:200] - 127.5).max() < 25


def test_depth_is_that_of_the_nearest_face(studio):
    part, pose = cuboid(SIZE, seed=1), camera_at(0.4, 1.0, 0.5)
    depth = studio.photo(pose, [part, table(2, cluttered=False)], depth=True).depth
    for spot in ([0.02, 0.01, -SIZE[2]], [0.13, 0.02, 0]):
        column, row = CAMERA.project(pose.apply(spot))[0].round().astype(int)
        on_board = pose.inverse().apply(CAMERA.rays([column, row])[0] * depth[row, column])
        assert on_board[2] == pytest.approx(spot[2], abs=2e-4)


@pytest.mark.parametrize("part", [cuboid(SIZE, 1), prism(0.04, 0.1, 2), cuboid(SIZE, 1).mirrored()])
def test_a_convex_part_fills_its_outline_from_every_side(studio, part):
    for pose in dome(8, 0.5, part.box.centre, elevations=(-1.3, 1.3)):
        hull = cv2.convexHull(CAMERA.project(pose.apply(part.corners)).astype(np.float32))
        covered = np.count_nonzero(studio.photo(pose, [part], depth=True).depth)
        assert covered == pytest.approx(cv2.contourArea(hull), rel=0.015)


def test_the_mirror_image_of_a_part_gives_the_mirror_image_of_its_photo():
    studio, part = Studio(Intrinsics.pinhole((160, 120), 300)), stepped_box(SIZE, 3)
    pose = camera_at(np.pi / 2, 0.8, 0.5)
    image, mirrored = (studio.photo(pose, [solid], CLEAN).image.astype(int) for solid in (part, part.mirrored()))
    assert np.abs(mirrored[:, ::-1] - image).mean() < 0.2 < np.abs(mirrored - image).mean()


def test_a_look_alike_has_the_shape_and_some_of_the_print(studio):
    part, pose = stepped_box(SIZE, 3), camera_at(1, 0.8, 0.4)
    one, other = (studio.photo(pose, [solid], CLEAN, depth=True) for solid in (part, part.look_alike(4)))
    assert np.array_equal(one.depth, other.depth)
    assert 0.3 < (one.image != other.image).any(axis=2)[one.depth > 0].mean() < 0.75


def test_noise_follows_the_seed_and_has_the_strength_asked_for(studio):
    scene = (camera_at(0, 1.5, 0.4), [table(1, cluttered=False)], RenderSettings(noise=3))
    first, again, other = (studio.photo(*scene, seed=seed).image.astype(float) for seed in (1, 1, 2))
    assert np.array_equal(first, again)
    assert (first - other).std() / np.sqrt(2) == pytest.approx(3, rel=0.05)


def test_the_boards_corners_are_found_where_they_should_be():
    board = CharucoBoard(squares=(5, 4), square_mm=35, marker_mm=26, dictionary="DICT_5X5_100")
    camera = Intrinsics.pinhole((640, 480), 900)
    (view,) = Studio(camera).views([camera_at(1, 1.0, 0.45, (0.09, 0.07, 0), roll=0.5)], [board_sheet(board)])
    markers = find_markers(view.photo.load(), board)
    errors = camera.project(view.camera_from_board.apply(markers.points)) - markers.pixels
    assert np.abs(errors).mean() < 0.3
    assert np.abs(errors.mean(axis=0)).max() < 0.05


def test_dome_cameras_stand_upright_above_the_table_and_face_the_target():
    target = np.array([0.1, 0.2, -0.03])
    for pose in [*dome(12, 0.6, target), camera_at(0, np.pi / 2, 0.6, target)]:
        np.testing.assert_allclose(pose.apply(target), (0, 0, 0.6), atol=1e-12)
        assert pose.inverse().translation[2] < target[2]
        assert pose.rotation[1, 2] >= 0
