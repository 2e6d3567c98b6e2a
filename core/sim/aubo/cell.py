"""The pose paper's cell: an AUBO i5 with suction, a fixed camera, a nut and a bolt. It has no depth and no force."""

from __future__ import annotations

import numpy as np
from numpy.random import Generator

from core.arrays import Image
from core.devices import Guard
from core.geometry import Pose
from core.imaging import Frame
from core.rendering import HEAD_HEIGHT, NUT_BORE, SHANK_LENGTH
from core.sim.aubo.arm import SimAubo, SimSuction
from core.sim.aubo.pictures import AuboPainter
from core.sim.aubo.scenario import AuboScenario
from core.sim.aubo.scene import BOARD, RIG, Layout
from core.sim.aubo.world import AuboWorld
from core.sim.disturbances import Disturbances, Slack
from core.sim.sensor import SimCamera
from core.sim.world import TICK

SEATED_DEPTH = 0.005
AT_REST = 0.002  # m/s


class AuboTruth:
    """What is really so. For scoring alone."""

    def __init__(self, world: AuboWorld, suction: SimSuction) -> None:
        self._world, self._suction = world, suction
        self.entry: Pose | None = None  # bolt_from_nut, as the held nut came level with the bolt's tip

    @property
    def peak_force(self) -> float:
        """The largest resultant on the pad since the cell was reset, averaged over 10 ms."""
        return self._world.peak_force

    @property
    def pull(self) -> Pose:
        """How suction moved the nut, the last time that it took it."""
        return self._suction.shift

    def base_from(self, part: str) -> Pose:
        """The middle of the part's underside, with z down."""
        world = self._world
        return world.base_from_nut if part == "nut" else world.base_from_table @ getattr(world.layout, part)

    @property
    def bolt_from_nut(self) -> Pose:
        return self.base_from("bolt").inverse() @ self.base_from("nut")

    @property
    def seated(self) -> bool:
        off, depth = self._off_and_depth()
        return (
            off < NUT_BORE / 2 and depth >= SEATED_DEPTH and self._world.nut_speed < AT_REST and not self._world.stuck
        )

    def watch(self) -> None:
        if self.entry is None and self._world.stuck:
            off, depth = self._off_and_depth()
            self.entry = self.bolt_from_nut if off < NUT_BORE and depth > -0.001 else None

    def _off_and_depth(self) -> tuple[float, float]:
        x, y, z = self.bolt_from_nut.translation
        return float(np.hypot(x, y)), float(HEAD_HEIGHT + SHANK_LENGTH + z)


class AuboCell:
    """Its own `Clock`, with the same fields as the Panda's `Cell`."""

    calibrated = RIG
    board = BOARD

    def __init__(self, seed: int = 0) -> None:
        self._world = AuboWorld()
        self._arm, self.gripper, self._painter = SimAubo(self._world), SimSuction(self._world), AuboPainter(self._world)
        self.camera = SimCamera(self.now, RIG.camera, self._draw, lambda: self.scenario.lens_covered)
        self.reset(np.random.default_rng(seed), Disturbances())

    def reset(self, rng: Generator, disturbances: Disturbances, layout: Layout | None = None) -> None:
        """Begin afresh, with the arm at home. Not while threads are using the cell."""
        self._layouts, for_arm, for_suction, for_painter, for_camera = rng.spawn(5)
        self._world.reset(RIG.home, layout or Layout.draw(self._layouts), disturbances)
        self.scenario, self.truth = AuboScenario(), AuboTruth(self._world, self.gripper)
        self._arm.reset(RIG.home, Slack(for_arm, disturbances.repeatability))
        self.robot = Guard(self._arm, self, RIG.limits)
        self.gripper.reset(for_suction)
        self._painter.reset(for_painter, disturbances)
        self.camera.reset(for_camera, self.wait, disturbances)

    def now(self) -> float:
        return self._world.time

    def wait(self, seconds: float) -> None:
        for _ in range(round(seconds / TICK)):
            if self.scenario.reload:
                self._world.lay_out(Layout.draw(self._layouts))
                self.scenario.reload = False
            if self.scenario.nut_missing:
                self._world.take_nut_away()
            self.gripper.tick(self.scenario.leaking)
            self._arm.tick()
            self.truth.watch()

    def overview(self) -> Image:
        """The whole cell, for people to look at. On the thread that reads the camera."""
        return self._painter.overview(self.scenario.carries_board)

    def _draw(self, time: float) -> Frame:
        return (
            self._painter.board(time) if self.scenario.board else self._painter.frame(time, self.scenario.carries_board)
        )
