import numpy as np
import pytest
import torch

from app.usecases.landmark_network import score_socket_network
from core.assembly.rig import pointing_down
from core.assembly.steps import Insert
from core.landmarks.finder import LandmarkFinder, peak, shipped_network
from core.learning.p2hnet_training import heatmaps, train_p2hnet
from core.progress import Progress
from core.sim import db25
from core.sim.socket_pictures import socket_pictures
from core.sim.stage import Stage
from core.sim.starts import socket_in_view


@pytest.fixture(scope="module")
def finder():
    return LandmarkFinder(shipped_network("db25"))


def test_a_peak_is_read_back_between_pixels():
    for pixel in np.random.default_rng(0).uniform(10, 118, (50, 2)):
        assert peak(heatmaps(torch.from_numpy(pixel)).numpy())[0] == pytest.approx(pixel, abs=0.06)


def test_the_job_and_the_network_mean_the_same_landmarks():
    assert np.array(Insert().landmarks) == pytest.approx(db25.LANDMARKS)


def test_the_socket_is_found_from_the_starts(cell, finder):
    rng, start = np.random.default_rng(3), pointing_down(Insert().start)
    for _ in range(25):
        cell.reset(rng, start, Stage(base_from_socket=socket_in_view(rng, start)))
        frame = cell.camera.read()
        assert finder.find(frame.image).pixels == pytest.approx(cell.truth.landmarks(frame.time), abs=1)


def test_varied_pictures_that_it_never_saw():
    score = score_socket_network(shipped_network("db25"), 77, Progress(), pictures=60)
    assert score.found >= 0.9 * score.in_view > 20
    assert score.median_px < 0.4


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


def test_training_lowers_the_loss_and_writes_a_network_that_runs(tmp_path, monkeypatch):
    monkeypatch.setattr("core.learning.p2hnet_training.BATCH", 4)
    torch.set_num_threads(1)  # more would spin against each other on a busy machine
    losses = train_p2hnet(socket_pictures(8, 0, Progress()), tmp_path / "p2hnet.onnx", 21, 0, Progress())
    assert losses[-1] < 0.8 * losses[0]
    assert LandmarkFinder(tmp_path / "p2hnet.onnx").find(np.zeros((480, 640, 3), np.uint8)) is None
