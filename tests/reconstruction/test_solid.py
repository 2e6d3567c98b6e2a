import numpy as np
import pytest

from core.geometry import Intrinsics, Pose
from core.parts import DistanceField
from core.rendering import STEEL, CsgShape, RenderSettings, Studio, block, camera_at, ellipsoid, rod, sheet

CAMERA = Intrinsics((320, 240), Intrinsics.pinhole((320, 240), 400).matrix, np.array([-0.2, 0.1, 0, 0, 0]))
RADIUS = 0.02
BALL = DistanceField.of(np.linalg.norm(np.indices((50,) * 3) - 25, axis=0) < 20, np.full(3, -0.025), 0.001)
ABOVE = camera_at(0, np.pi / 2, 0.2)


def test_a_solid_and_the_studio_draw_the_same_ball():
    pose = Pose.from_translation((0.04, 0.02, 0.15))
    traced = Studio(CAMERA).photo(pose, [CsgShape((ellipsoid([RADIUS] * 3),), STEEL)], depth=True).depth
    depth = BALL.depth(CAMERA, pose)
    both = (depth > 0) & (traced > 0)
    assert both.sum() > 0.97 * np.sum((depth > 0) | (traced > 0)) > 5000
    assert np.median(np.abs(depth - traced)[both]) < 0.0003


def test_its_points_lie_on_the_surface_and_it_hides_the_far_ones():
    points, normals = BALL.points()
    assert np.linalg.norm(points, axis=1) == pytest.approx(RADIUS, abs=0.0006)
    assert np.sum(points * normals, axis=1).min() > 0.97 * RADIUS
    hidden = BALL.hides(points, np.array([0, 0, -1.0]))
    assert hidden[points[:, 2] > 0.004].all()
    assert not hidden[points[:, 2] < -0.004].any()


def test_a_cut_piece_shows_the_table_and_a_shadow_falls_away_from_the_lamp():
    ring = CsgShape((block((0.04, 0.04, 0.02)), -rod(0.02, 0.04, (0, 0, 0.01))), STEEL)
    paper = sheet(np.full((8, 8, 3), 200, np.uint8), 8, (-0.5, -0.5, 0))
    frame = Studio(CAMERA).photo(
        ABOVE, [paper, ring], RenderSettings((1, 0, -1), 0.5, 0.5, blur=0, noise=0), depth=True
    )
    spots = [(0, 0, 0), (0.015, 0.015, -0.02), (-0.033, 0, 0), (0.033, 0, 0)]
    columns, rows = CAMERA.project(ABOVE.apply(spots)).round().astype(int).T
    assert frame.depth[rows, columns] == pytest.approx([0.2, 0.18, 0.2, 0.2], abs=1e-4)
    assert frame.image[rows[2:], columns[2:], 0] == pytest.approx([100, 171], abs=1)
