"""What is really so in the cell. For scoring and for labelling synthetic pictures: never for perception or control."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np
from numpy.random import Generator

from core.arrays import Array
from core.geometry import Pose
from core.sim.connectors import ConnectorPair
from core.sim.devices.arm import SimArm
from core.sim.devices.camera import SimCamera
from core.sim.devices.fingers import Fingers
from core.sim.devices.suction import Suction
from core.sim.disturbances import Disturbances
from core.sim.scenario import Scenario
from core.sim.scene.mating import MatingForces
from core.sim.scene.shapes import SOLIDS
from core.sim.world import Component, World

SEATING_TOLERANCE_M = 0.0004  # of a plug from home, along and across: 5.5 mm deep for the DB-25
AT_REST_M_S = 0.002


class Truth(Component):
    """A `time` is a frame's, and must be within the last three seconds. The default is now."""

    def __init__(
        self,
        world: World,
        arm: SimArm,
        gripper: Fingers | Suction,
        camera: SimCamera,
        connectors: Mapping[str, ConnectorPair],
        mating: MatingForces | None,
    ) -> None:
        self._mating = mating
        self._world, self._arm, self._gripper, self._camera, self._connectors = world, arm, gripper, camera, connectors
        self._assembly = world.spec.table and world.spec.table.assembly

    def reset(self, rng: Generator, scenario: Scenario, disturbances: Disturbances) -> None:
        self._scenario = scenario
        self.entry_offset: float | None = None  # of the held part from the other's axis, as it came level with its top

    def tick(self, scenario: Scenario) -> None:
        if self._assembly and self.entry_offset is None and self._gripper.holding():
            offset, depth = self._offset_and_depth()
            self.entry_offset = offset if offset < 2 * self._assembly.radius_m and depth > -0.001 else None

    @property
    def peak_force(self) -> float:
        """The largest resultant of all contacts on the tool since the cell was reset, averaged over 10 ms."""
        return self._world.peak_force_n

    @property
    def mating_force(self) -> float:
        """The most that the present plug needs on its way in."""
        return self._mating.peak_force(self._scenario) if self._mating else 0.0

    @property
    def force_bias(self) -> Array:
        return np.zeros(3) if self._arm.force_bias is None else self._arm.force_bias

    @property
    def slip(self) -> Pose:
        """By which the gripper moved the part that it took last."""
        return self._gripper.slip if isinstance(self._gripper, Suction) else Pose.identity()

    @property
    def seated(self) -> bool:
        """Whether the cell's work is done: the part on its mate, or else the plug in its socket."""
        if assembly := self._assembly:
            offset, depth = self._offset_and_depth()
            at_rest = np.linalg.norm(self._world.data.joint(assembly.part).qvel[:3]) < AT_REST_M_S
            return bool(
                offset < assembly.radius_m
                and depth >= assembly.seated_depth_m
                and at_rest
                and not self._gripper.holding()
            )
        x, y, depth = self.socket_from_plug.translation
        home = max(abs(depth - self._pair.depth), np.hypot(x, y)) <= SEATING_TOLERANCE_M
        return bool(home and not self._scenario.wrong_plug)

    @property
    def socket_from_plug(self) -> Pose:
        """Held or not."""
        snapshot, fingers = self._world.snapshot(), self._gripper
        assert isinstance(fingers, Fingers), "only fingers hold a plug"
        return self.base_from("socket").inverse() @ (fingers.loose or snapshot.base_from_tool @ fingers.tool_from_plug)

    def base_from(self, body: str, time: float = np.inf) -> Pose:
        """A textured part's origin is its centre. A solid one's is in its underside, with z down."""
        return self._world.where(body, self._world.snapshot(time))

    def board_from_part(self, name: str = "carton", time: float = np.inf) -> Pose:
        return self._world.spec.board.base_from_board.inverse() @ self.base_from(name, time)

    def camera_from_board(self, time: float = np.inf) -> Pose:
        return self._camera_from_base(time) @ self._world.spec.board.base_from_board

    def camera_from_part(self, name: str = "carton", time: float = np.inf) -> Pose:
        return self._camera_from_base(time) @ self.base_from(name, time)

    def landmarks(self, time: float = np.inf) -> Array:
        """(n, 2) pixels of the socket's landmarks, whether or not they can be seen."""
        return self._camera.factory_lens.project(self.camera_from_part("socket", time).apply(self._pair.landmarks))

    @property
    def _pair(self) -> ConnectorPair:
        return self._connectors[self._scenario.connector]

    def _camera_from_base(self, time: float) -> Pose:
        return self._camera.base_from_camera(self._world.snapshot(time)).inverse()

    def _offset_and_depth(self) -> tuple[float, float]:
        assert self._assembly
        part, onto = self._assembly.part, self._assembly.onto
        x, y, z = (self._world.where(onto).inverse() @ self._world.where(part)).translation
        return float(np.hypot(x, y)), float(SOLIDS[onto].box.size[2] + z)
