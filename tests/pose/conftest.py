from dataclasses import dataclass

import numpy as np
import pytest

from core.geometry import Intrinsics, Pose, add_error
from core.parts import PartModel
from core.pose import Tracker
from core.progress import Progress
from core.reconstruction import teach
from core.rendering import RenderSettings, Studio, TexturedSolid, camera_at, dome, prism, stepped_box, table

CAMERA = Intrinsics((800, 600), Intrinsics.pinhole((800, 600), 1000).matrix, np.array([-0.1, 0.08, 3e-4, -2e-4, 0]))


@dataclass
class Taught:
    solid: TexturedSolid
    model: PartModel

    def error(self, estimate, camera_from_solid):
        """ADD over the diagonal."""
        measured = estimate.camera_from_part @ self.model.frame.board_from_part.inverse()
        return add_error(measured, camera_from_solid, self.solid.corners) / self.solid.box.diagonal


class Bench:
    """Teaches on a plain table, and tests on a cluttered one in other light."""

    camera = CAMERA
    distance = 0.45
    lit_from_below = RenderSettings(towards_lamp=(-0.5, 0.3, 0.8))

    def __init__(self):
        self.studio, self.plain, self.cluttered = Studio(CAMERA), table(1, cluttered=False), table(2)

    def views(self, solid, count=32, others=(), **dome_options):
        poses = dome(count, self.distance, solid.box.centre, **dome_options)
        return self.studio.views(poses, [self.plain, solid, *others])

    def teach(self, solid):
        return Taught(solid, teach(self.views(solid), CAMERA, Progress()))

    def tracker(self, copies=1, **taught):
        return Tracker({name: each.model for name, each in taught.items()}, CAMERA, copies)

    def poses(self, count, seed, distance=distance):
        rng = np.random.default_rng(seed)
        return [
            camera_at(
                rng.uniform(0, 2 * np.pi),
                np.radians(rng.uniform(30, 75)),
                distance,
                rng.uniform(-0.05, 0.05, 3) * distance + (0, 0, -0.025),
                rng.uniform(-np.pi, np.pi),
            )
            for _ in range(count)
        ]

    def photo(self, pose: Pose, *solids, seed=0, depth=False, studio=None):
        look = RenderSettings(towards_lamp=(-0.5, 0.3, -0.8), ambient=0.45, lamp=0.35, blur=0.7, noise=2)
        return (studio or self.studio).photo(pose, [self.cluttered, *solids], look, seed, depth)


@pytest.fixture(scope="session")
def bench():
    return Bench()


@pytest.fixture(scope="session")
def block(bench):
    return bench.teach(stepped_box((0.11, 0.07, 0.05), seed=11))


@pytest.fixture(scope="session")
def tin(bench):
    return bench.teach(prism(0.035, 0.08, seed=12))
