import numpy as np
import pytest

from core.geometry import Pose
from core.landmarks import NetworkFinder, shipped_network
from core.motion.viewing import looking_at_socket
from core.sim import DEFAULT_CELL, socket_in_view


@pytest.fixture(scope="module")
def finder():
    return NetworkFinder(shipped_network("db25"))


def test_the_socket_is_found_from_the_starts(cell, finder):
    rng, start = np.random.default_rng(3), cell.calibrated.home
    for _ in range(25):
        cell.reset(rng, start=start, base_from_socket=socket_in_view(rng, start))
        frame = cell.camera.read()
        (found,) = finder.find(frame.image)
        assert found.pixels == pytest.approx(cell.truth.landmarks(frame.time), abs=1)


def test_no_socket_gives_nothing(cell, finder):
    cell.scenario.parts = "several"
    cell.wait(0.2)
    assert finder.find(cell.camera.read().image) == []


@pytest.mark.parametrize("yaw", range(45, 360, 45))
def test_a_turned_socket_is_not_taken_for_an_upright_one(cell, finder, yaw):
    turned = DEFAULT_CELL.fixture.base_from_socket @ Pose.from_rotvec((0, 0, np.radians(yaw)))
    cell.reset(
        np.random.default_rng(0), start=looking_at_socket(cell.calibrated, turned.translation), base_from_socket=turned
    )
    frame = cell.camera.read()
    (found,) = finder.find(frame.image)
    assert found.pixels == pytest.approx(cell.truth.landmarks(frame.time), abs=1.5)
