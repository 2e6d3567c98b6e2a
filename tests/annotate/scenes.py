from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import cache

import cv2
import numpy as np

from app.runtime.inline import run_inline
from app.services.connectors import models
from app.services.connectors.service import ConnectorService
from app.services.jobs.loading import shipped_finder
from app.services.session import Session
from core.calibration import View
from core.imaging import Photo
from core.landmarks import Marking, score
from core.learning import CurvePoint
from core.learning.p2hnet import TrainedNetwork
from core.motion.viewing import socket_sweep
from core.sim import CONNECTORS, DEFAULT_CELL, Cell


def service_on(workspace):
    return ConnectorService(Session(workspace, "test", ExitStack()))


def grain(seed, size=(320, 240)):
    return cv2.resize(np.random.default_rng(seed).integers(0, 256, (12, 16, 3), np.uint8), size)


@dataclass(frozen=True)
class Swept:
    views: list
    taken_from: list
    landmarks: np.ndarray  # in the socket's frame

    def pixels(self, landmarks=None):
        points = DEFAULT_CELL.fixture.base_from_socket.apply(self.landmarks if landmarks is None else landmarks)
        return np.array(
            [DEFAULT_CELL.calibrated.camera.project(view.camera_from_board.apply(points)) for view in self.views]
        )

    def stored(self, workspace, name, landmarks=None, every=2):
        """A connector with some of the photos, labelled with the truth."""
        pixels = self.pixels(landmarks)[::every]
        connector = workspace.connectors.create(name, "abcd"[: pixels.shape[1]])
        photos = service_on(workspace).arm_scene(connector.id, DEFAULT_CELL.calibrated)
        for view, base_from_tool in list(zip(self.views, self.taken_from, strict=True))[::every]:
            photos.add(view.photo.load(), base_from_tool)
        stored = workspace.connectors.album(connector.id)[1]
        markings = {one.id: Marking.of(true[None]) for one, true in zip(stored, pixels, strict=True)}
        workspace.connectors.mark(connector.id, markings)
        return workspace.connectors.get(connector.id)


@cache
def swept(connector):
    cell, sweep = Cell(), socket_sweep(DEFAULT_CELL.calibrated, DEFAULT_CELL.calibrated.socket_spot)
    cell.scenario.connector = connector
    run_inline(cell, sweep)
    assert cell.truth.peak_force < 0.1, "the sweep touched something"
    cell.close()
    poses = [(pose @ DEFAULT_CELL.calibrated.tool_from_camera).inverse() for pose in sweep.taken_from]
    views = [View(Photo(f"{n}.png", image.copy), poses[n]) for n, image in enumerate(sweep.photos)]
    return Swept(views, sweep.taken_from, CONNECTORS[connector].landmarks)


class Shifted:
    """The shipped network, as if it had learnt landmarks that lie a share of the way further along their line."""

    def __init__(self, content, threads=1):
        self.share, self.calls = float(content), 0

    def find(self, image):
        self.calls += 1
        found = shipped_finder("db25").find(image)
        return [replace(one, pixels=one.pixels + self.share * (one.pixels[1] - one.pixels[0])) for one in found]


def learning_at_once(monkeypatch, share=0.0):
    """In place of minutes of training."""

    def learn(photos, names, progress, on_point, steps):
        for step in range(3):
            on_point(CurvePoint(100 * step, 1 / (step + 1), 9 - 4 * step))
        return TrainedNetwork(str(share).encode(), b"", score(Shifted(share), photos[::4], progress))

    monkeypatch.setattr("app.services.connectors.models.learn_landmarks", learn)
    monkeypatch.setattr(models, "NetworkFinder", Shifted)
