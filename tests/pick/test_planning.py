from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from core.devices import Body, Reach, Tool
from core.geometry import Box, Pose
from core.motion import interpolate, pointing_down
from core.motion.collision import Obstacles
from core.motion.handling import PoseMeasurement, grasp_poses, seated_poses
from core.motion.handling.fusion import HeldPart, RestingPart, estimate
from core.motion.paths import paths
from core.sim import CELLS
from tests.pick.stand_ins import BOLT, NUT, OVER, drum, piece, pieces

seeds = given(st.integers(0, 10**6))
quick = settings(max_examples=25)
TOOL = CELLS["aubo"].calibrated.tool.bodies
START, GOAL = pointing_down((0.5, -0.2, 0.03)), pointing_down((0.5, 0.2, 0.03), 1.0)


def filling(box):
    return np.stack(np.meshgrid(*np.linspace(box.low, box.high, 14).T), axis=-1).reshape(-1, 3)


def way_round(*keep_out, parts=()):
    """For the tool alone."""
    around = Obstacles(replace(CELLS["aubo"].calibrated, keep_out=keep_out, reach=Reach()), parts)
    route = next(filter(None, paths(around, TOOL, START, GOAL)), None)
    return route and [pose for leg in pairwise([START, *route]) for pose in interpolate(*leg)]


@quick
@seeds
def test_a_turned_box_is_clear_just_when_none_of_it_is_inside(seed):
    rng = np.random.default_rng(seed)
    box, wall = (Box(-half, half) for half in rng.uniform(0.02, 0.06, (2, 3)))
    pose = Pose.from_rotvec(rng.normal(size=3), rng.uniform(-0.1, 0.1, 3))
    clear = Obstacles(replace(CELLS["aubo"].calibrated, keep_out=(wall,))).clear(
        [pose], [Body(box, Pose.identity())], 0, table=False
    )
    assert (
        not wall.contains(pose.apply(filling(box))).any()
        if clear
        else wall.contains(pose.apply(filling(box)), 0.008).any()
    )


@pytest.mark.parametrize(("reach", "height"), [(0.2, 0.12), (0.02, 0.6)])
def test_a_path_goes_over_a_low_wall_and_round_a_tall_post(reach, height):
    post = Box(np.array([0.5 - reach, -0.02, 0]), np.array([0.5 + reach, 0.02, height]))
    poses = way_round(post)
    tool = np.vstack([filling(body.box) for body in TOOL])
    assert not any(post.contains(pose.apply(tool), 0.005).any() for pose in poses)
    assert (max(abs(pose.translation[0] - 0.5) for pose in poses) > 0.05) == (height > 0.3)


def test_a_path_avoids_a_part_that_was_seen():
    poses = way_round(parts=[(piece("flask", drum(0.05, 0, 0.13)), Pose.from_translation((0.5, 0, 0)))])
    assert min(np.hypot(x - 0.5, y) for x, y, z in (pose.translation for pose in poses) if z < 0.135) > 0.045


def test_a_wall_across_the_cell_leaves_no_path():
    assert way_round(Box(np.array([0, -0.01, 0]), np.array([1, 0.01, 0.6]))) is None


@quick
@seeds
def test_the_nearest_equal_grasp_and_seat_come_first(seed):
    rng, nut = np.random.default_rng(seed), pieces()[NUT]
    lying = Pose.from_rotvec((0, 0, rng.uniform(-4, 4)), (0.5, 0, 0)) @ nut.symmetries[rng.integers(12)]
    fingers, pad = (
        grasp_poses(nut, lying, ["top"], CELLS["aubo"].calibrated.home, tool) for tool in (Tool(), Tool(round=True))
    )
    assert len(fingers) == 12 and (fingers[0].inverse() @ CELLS["aubo"].calibrated.home).angle <= np.radians(34)
    assert (pad[0].inverse() @ CELLS["aubo"].calibrated.home).angle < 1e-6
    np.testing.assert_allclose(pad[0].translation, (0.5, 0, 0.0215), atol=1e-9)

    seat = Pose.from_rotvec((0, 0, rng.uniform(-4, 4)), (0.4, 0.1, 0.015))
    tool_from_nut = fingers[0].inverse() @ lying
    seated = seated_poses(nut, tool_from_nut, [seat], CELLS["aubo"].calibrated.home)[0]
    assert (seated.inverse() @ CELLS["aubo"].calibrated.home).angle <= np.radians(34)
    np.testing.assert_allclose(seated.translation, (0.4, 0.1, 0.0365), atol=1e-9)


@quick
@seeds
def test_looks_at_the_held_part_take_the_hand_eye_error_out_of_its_neighbour(seed):
    rng, parts, camera = np.random.default_rng(seed), pieces(), CELLS["aubo"].calibrated.mount_from_camera
    error = Pose.from_rotvec(rng.uniform(-0.004, 0.004, 3), rng.uniform(-0.0006, 0.0006, 3))

    def look(base_from_part, tool=CELLS["aubo"].calibrated.home):
        return PoseMeasurement(camera @ error @ camera.inverse() @ base_from_part, camera, tool, 0.001, 0.01)

    grasped, bolt = Pose.from_translation((0, 0, 0.0215)) @ OVER, Pose.from_translation((0.5, 0.1, 0))
    held = Pose.from_rotvec((0, 0, 0.08), (*rng.uniform(-0.004, 0.004, 2), 0)) @ grasped
    tools = [pointing_down((0.55, 0.1 + side, 0.09), spin) for side, spin in ((-0.05, -1), (0.05, 0), (0, 1))]
    looks = tuple(look(tool @ held, tool) for tool in tools)
    found = estimate([RestingPart(parts[BOLT], look(bolt))], HeldPart(parts[NUT], grasped, looks), 0.0)
    assert (found.base_from_parts[0].inverse() @ bolt).distance < 0.0003
    assert (found.tool_from_part.inverse() @ held).distance < 0.0002 and found.inliers == 3

    slipped = look(tools[0] @ Pose.from_translation((0.003, 0.003, 0)) @ held, tools[0])
    despite = estimate([], HeldPart(parts[NUT], grasped, (*looks, looks[0], slipped)), 0.0)
    assert despite.inliers == 4 and (despite.tool_from_part.inverse() @ held).distance < 0.0003
