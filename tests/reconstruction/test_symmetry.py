import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from core.geometry import Pose
from core.parts import ROUND, DistanceField, Edgelets, Symmetry
from core.reconstruction.carving.concavities import hollowed
from core.reconstruction.symmetry import confirmed, propose_symmetry
from core.rendering import dome

MIDDLE, HEIGHT, STEP = np.array([0.1, 0.07, 0]), 0.02, 0.0006
rotvecs = st.tuples(*[st.floats(-3, 3)] * 3)


def loop(corners, height):
    """Pieces of edge a millimetre apart round a level polygon, as points and tangents."""
    corners = np.column_stack([corners, np.full(len(corners), -height)])
    pieces = []
    for start, end in zip(corners, np.roll(corners, -1, axis=0), strict=True):
        length = np.linalg.norm(end - start)
        shares = np.arange(0.5, count := max(1, round(length / 0.001))) / count
        pieces += [(*(start + share * (end - start)), *(end - start) / length) for share in shares]
    return np.array(pieces)


def polygon(sides, radius, middle=(0, 0)):
    turns = np.arange(sides) * 2 * np.pi / sides + 0.3
    return middle + radius * np.column_stack([np.cos(turns), np.sin(turns)])


def prism(corners, *marks):
    """As carving and tracing would give it: a solid with no hollow, and edges with noise."""
    origin = np.array([-0.03, -0.03, -HEIGHT + STEP / 2])
    x, y = np.indices((100, 100)) * STEP + origin[0]
    sides = zip(corners, np.roll(corners, -1, axis=0) - corners, strict=True)
    inside = np.all([way[0] * (y - start[1]) > way[1] * (x - start[0]) for start, way in sides], axis=0)
    solid = DistanceField.of(np.dstack([inside] * round(HEIGHT / STEP)), origin + MIDDLE, STEP)
    rng = np.random.default_rng(0)
    pieces = rng.permutation(np.vstack([loop(corners, 0), loop(corners, HEIGHT), *marks]))
    points = pieces[:, :3] + MIDDLE + rng.normal(0, 5e-5, (len(pieces), 3))
    eyes = np.array([pose.inverse().translation for pose in dome(48, 0.3, MIDDLE)])
    return solid, Edgelets(points, pieces[:, 3:], np.zeros_like(points), np.ones((len(points), 48), bool), eyes)


def hole(middle, height=HEIGHT):
    return loop(polygon(20, 0.003, middle), height)


@pytest.mark.parametrize(("sides", "folds"), [(3, 3), (5, 5), (6, 6), (120, ROUND)])
def test_a_prism_has_as_many_folds_as_sides_about_its_true_axis(sides, folds):
    symmetry = propose_symmetry(*prism(polygon(sides, 0.025))).symmetry
    assert (symmetry.folds, symmetry.flips, symmetry.nearly) == (folds, True, None)
    assert np.abs(symmetry.axis) == pytest.approx((0, 0, 1))
    assert symmetry.centre == pytest.approx(MIDDLE - (0, 0, HEIGHT / 2), abs=3e-5)


def test_a_blind_hole_in_the_middle_tells_face_up_from_face_down():
    symmetry = propose_symmetry(*prism(polygon(6, 0.025), hole((0, 0)))).symmetry
    assert (symmetry.folds, symmetry.flips, symmetry.nearly.flips) == (6, False, True)


@pytest.mark.parametrize(("holes", "folds"), [([(0.012, 0.004)], 1), ([(0.012, 0.004), (-0.012, -0.004)], 2)])
def test_small_holes_leave_a_part_only_nearly_symmetric_and_are_pointed_out(holes, folds):
    proposal = propose_symmetry(*prism(polygon(6, 0.025), *map(hole, holes)))
    assert (proposal.symmetry.folds, proposal.symmetry.flips, proposal.symmetry.nearly.folds) == (folds, False, 6)
    assert len(proposal.symmetry.look_alikes()) == 12 // folds - 1
    off = np.linalg.norm(proposal.symmetry_breaking[:, None, :2] - MIDDLE[:2] - holes, axis=2).min(axis=1)
    assert len(off) >= 15 * len(holes)
    assert off.max() < 0.004


def test_a_lopsided_part_has_no_folds():
    symmetry = propose_symmetry(*prism(np.array([(-25, -20), (25, -12), (12, 8), (-18, 24)]) / 1000)).symmetry
    assert not symmetry.matters


def test_what_the_technician_does_not_confirm_stays_a_look_alike():
    solid, edges = prism(polygon(6, 0.025))
    proposal = propose_symmetry(solid, edges)
    fewer, same = confirmed(proposal, solid, edges, 3, False), confirmed(proposal, solid, edges, 6, True)
    assert (len(fewer.rotations()), len(fewer.look_alikes()), same.look_alikes()) == (3, 3, [])
    assert Symmetry.from_dict(json.loads(json.dumps(fewer.as_dict()))).as_dict() == fewer.as_dict()


@settings(max_examples=40)
@given(rotvecs, rotvecs, rotvecs, st.sampled_from([ROUND, 1, 2, 5]), st.booleans())
def test_the_nearest_equal_pose_keeps_the_axis_and_no_equal_one_is_nearer(frame, pose, wanted, folds, flips):
    across, _, axis = Pose.from_rotvec(frame).rotation
    symmetry = Symmetry(axis, MIDDLE, folds, flips, across)
    pose, wanted = Pose.from_rotvec(pose, (0, 0, 1)), Pose.from_rotvec(wanted)
    nearest = symmetry.nearest(pose, wanted)
    assert nearest.apply(MIDDLE) == pytest.approx(pose.apply(MIDDLE))
    assert abs((nearest.rotation @ axis) @ (pose.rotation @ axis)) == pytest.approx(1)
    least = min((wanted.inverse() @ pose @ turn).angle for turn in symmetry.rotations())
    assert (wanted.inverse() @ nearest).angle == pytest.approx(least, abs=0.05 if folds == ROUND else 1e-6)


def test_edges_in_a_pocket_open_its_roof_and_leave_its_walls():
    floor = [loop(polygon(60, radius), HEIGHT - 0.005) for radius in (0.003, 0.007)]
    solid, edges = prism(polygon(6, 0.028), *floor)
    edges.seen[:, :30] = False  # only the photos from above look in
    air, wall, base = MIDDLE - np.array([(0.005, 0, HEIGHT - 0.002), (0.019, 0, HEIGHT - 0.003), (0, 0, 0.01)])
    assert solid.distance(air[None]) < 0
    assert (hollowed(solid, edges).distance(np.array([air, wall, base])) > 0).tolist() == [True, False, False]
