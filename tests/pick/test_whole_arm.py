"""The links' capsules against the simulator's own arms, and blended paths against their limits."""

from dataclasses import replace
from itertools import pairwise

import mujoco
import numpy as np
import pytest

from core.geometry import Box, Pose
from core.motion import PERIOD_S, Failed, pointing_down
from core.motion.blending import BlendedPath
from core.motion.collision import Obstacles
from core.motion.linkage import spheres_of
from core.motion.travel import route
from core.sim import CELLS
from core.sim.devices.position_arm import joint_positions

AUBO = CELLS["aubo"].calibrated


def poses_in_reach(count):
    rng = np.random.default_rng(0)
    for _ in range(count):
        upright = pointing_down(rng.uniform((0.35, -0.25, 0.05), (0.55, 0.25, 0.25)), rng.uniform(-0.8, 0.8))
        yield upright @ Pose.from_rotvec((*rng.uniform(-0.4, 0.4, 2), 0))


def depth_in_spheres(points, reach, pose):
    centres, radii = spheres_of(reach.links, reach.wrist_offset_m, [pose])
    return (radii - np.linalg.norm(np.asarray(points)[:, None] - centres, axis=2)).max(axis=1)


def test_the_capsules_hold_the_aubos_joints_and_links(bench):
    for pose in poses_in_reach(30):
        joints = joint_positions(bench.cell.world.model, pose)[2:6]
        assert depth_in_spheres(np.linspace(joints[:-1], joints[1:], 9).reshape(-1, 3), AUBO.reach, pose).min() > 0.045


def test_the_capsules_hold_the_pandas_links(cell):
    model, data = cell.world.model, cell.world.data
    links = [model.body(f"link{number}").id for number in range(2, 7)]
    shapes = np.flatnonzero(np.isin(model.geom_bodyid, links) & (model.geom_type == mujoco.mjtGeom.mjGEOM_CAPSULE))
    for pose in poses_in_reach(20):
        cell.reset(np.random.default_rng(0), start=pose)
        half_axes = data.geom_xmat[shapes].reshape(-1, 3, 3)[:, :, 2] * model.geom_size[shapes, 1:2]
        for share in (-1, 0, 1):
            depths = depth_in_spheres(data.geom_xpos[shapes] + share * half_axes, cell.calibrated.reach, pose)
            assert (depths > model.geom_size[shapes, 0]).all()


def test_a_post_that_only_the_forearm_would_meet_blocks_the_way():
    goal, post = pointing_down((0.6, 0, 0.1)), Box(np.array([0.33, -0.01, 0]), np.array([0.35, 0.01, 0.5]))
    layout = replace(AUBO, keep_out=(post,))
    assert layout.allow(goal) and not Obstacles(layout).reachable([goal])
    with pytest.raises(Failed, match="in the way"):
        route(layout, pointing_down((0.6, 0.3, 0.1)), goal)
    assert Obstacles(replace(AUBO, keep_out=(Box(post.low, post.high * (1, 1, 0.2)),))).reachable([goal])


@pytest.mark.parametrize(("fast", "limit"), [(True, 0.5), (False, 0.25)])
@pytest.mark.parametrize("room", [True, False])
def test_a_blended_path_keeps_moving_within_its_speed_and_cuts_wide_only_where_there_is_room(fast, limit, room):
    corners = [pointing_down(*each) for each in ([(0, 0, 0)], [(0, 0, 0.2)], [(0.3, 0.3, 0.2), 1], [(0.3, 0.3, 0), 1])]
    path, poses = BlendedPath(corners, np.inf, fast=fast, room=lambda poses: room), []
    while not path.arrived:
        poses.append(path.advance())
    positions = np.array([pose.translation for pose in poses])
    speeds = np.linalg.norm(np.diff(positions, axis=0), axis=1) / PERIOD_S
    lines = np.vstack([np.linspace(a.translation, b.translation, 800) for a, b in pairwise(corners)])
    cut = np.linalg.norm(positions[:, None] - lines, axis=2).min(axis=1).max()
    assert poses[-1].near(corners[-1], (1e-9, 1e-9))
    assert speeds[10:-10].min() > 0.04 and 0.75 * limit < speeds.max() < limit
    assert (cut > 0.005) == (fast and room)
