import cv2
import mujoco
import numpy as np
import pytest

from core.geometry import Pose
from core.landmarks import as_pixels, whole_instances
from core.motion.viewing import looking_at_socket
from core.progress import Progress
from core.sim import CONNECTORS
from core.sim.datasets import peg_pictures


def touches(world, offset_mm):
    """With the plug's tip at that place in the socket's frame."""
    mujoco.mj_kinematics(world.model, world.data)
    world.put("socket", world.base_from_tool @ Pose.from_translation(-np.array(offset_mm) / 1000))
    mujoco.mj_forward(world.model, world.data)
    bodies = [world.model.body(body).name for body in world.model.geom_bodyid[world.data.contact.geom].ravel()]
    return any(name.endswith("socket") for name in bodies)


@pytest.mark.parametrize(
    ("name", "play", "depth"),
    [("db25", (0.16, 0.1), 5.5), ("usb-a", (0.15, 0.03), 8.5), ("rj45", (0.1, 0.125), 11.5), ("pin", (0.05, 0.05), 9)],
)
def test_each_plug_enters_its_socket_with_its_clearance_and_no_more(cell, name, play, depth):
    cell.reset(np.random.default_rng(0), connector=name)
    world = cell.world
    assert not touches(world, (0, 0, depth))
    for axis in np.eye(3)[:2] * [*play, 0]:
        assert not touches(world, 0.7 * axis + (0, 0, depth))
        assert touches(world, 1.4 * axis + (0, 0, depth))


def test_the_scenario_swaps_the_socket_that_the_camera_sees(cell):
    seen = []
    for name, connector in CONNECTORS.items():
        cell.reset(
            np.random.default_rng(0),
            start=looking_at_socket(cell.calibrated, cell.calibrated.socket_spot),
            connector=name,
        )
        frame = cell.camera.read()
        pixels = cell.truth.landmarks(frame.time)
        assert len(pixels) == len(connector.landmarks)
        column, row = pixels.mean(axis=0).astype(int)
        seen.append(frame.image[row - 15 : row + 15, column - 15 : column + 15].astype(float))
    assert all(np.abs(one - other).mean() > 10 for n, one in enumerate(seen) for other in seen[:n])


def test_synthetic_landmarks_lie_on_an_edge_and_repeat_with_the_seed():
    photos, offsets, strength = peg_pictures(24, 3, Progress()), np.arange(-3, 3.5, 0.5), 0
    for labelled in photos:
        for first, second in whole_instances(labelled):
            across = 1j * (second - first) / abs(second - first)
            strip = as_pixels(np.linspace(first, second, 30) + across * offsets[:, None]).astype(np.float32)
            colours = cv2.remap(labelled.photo.load().astype(np.float32), strip, None, cv2.INTER_LINEAR)
            strength += np.abs(colours[2:] - colours[:-2]).mean(axis=(1, 2))
    assert offsets[1:-1][strength.argmax()] == 0
    assert strength.max() > 3 * strength.min()
    assert np.array_equal(peg_pictures(24, 3, Progress())[5].photo.load(), photos[5].photo.load())
