import numpy as np
import pytest

from core.assembly.rig import pointing_down
from core.assembly.steps import Insert
from core.landmarks.finder import LandmarkFinder, shipped_network
from core.sim import db25
from core.sim.stage import Stage
from core.sim.starts import socket_in_view


@pytest.fixture(scope="module")
def finder():
    return LandmarkFinder(shipped_network("db25"))


def test_the_job_and_the_network_mean_the_same_landmarks():
    assert np.array(Insert().landmarks) == pytest.approx(db25.LANDMARKS)


def test_the_socket_is_found_from_the_starts(cell, finder):
    rng, start = np.random.default_rng(3), pointing_down(Insert().start)
    for _ in range(25):
        cell.reset(rng, start, Stage(base_from_socket=socket_in_view(rng, start)))
        frame = cell.camera.read()
        assert finder.find(frame.image).pixels == pytest.approx(cell.truth.landmarks(frame.time), abs=1)


def test_no_socket_gives_nothing(cell, finder):
    cell.stage.parts = "several"
    cell.wait(0.2)
    noise = np.random.default_rng(0).integers(0, 256, (301, 403, 3), np.uint8)
    for image in (
        cell.camera.read().image,
        noise,
        np.zeros((480, 640, 3), np.uint8),
        np.full((9, 9, 3), 255, np.uint8),
    ):
        assert finder.find(image) is None
