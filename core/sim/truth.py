"""What is really so in the cell. For scoring and for labelling synthetic pictures: never for perception or control."""

from __future__ import annotations

import numpy as np

from core.arrays import Array
from core.geometry import Pose
from core.sim.cameras import WristCamera
from core.sim.connectors import CONNECTORS
from core.sim.panda import SimArm, SimGripper
from core.sim.scene import BASE_FROM_BOARD, RIG
from core.sim.world import World

SHORT = 0.0004  # of its full depth, at which a plug still counts as seated: 5.5 mm for the DB-25
ASIDE = 0.0004


class Truth:
    """A `time` is a frame's, and must be within the last three seconds. The default is now."""

    def __init__(self, world: World, arm: SimArm, gripper: SimGripper, camera: WristCamera) -> None:
        self._world, self._arm, self._gripper, self._camera = world, arm, gripper, camera

    @property
    def peak_force(self) -> float:
        """The largest resultant on the tool since the cell was reset, averaged over 10 ms."""
        return self._arm.peak_force

    @property
    def force_bias(self) -> Array:
        return self._arm.bias[:3]

    @property
    def socket_from_plug(self) -> Pose:
        """Held or not."""
        moment, gripper = self._world.moment(), self._gripper
        base_from_plug = gripper.loose or moment.base_from_tool @ gripper.tool_from_plug
        return self._world.where("socket", moment).inverse() @ base_from_plug

    @property
    def seated(self) -> bool:
        x, y, depth = self.socket_from_plug.translation
        return bool(abs(depth - CONNECTORS[self._world.connector].depth) <= SHORT and np.hypot(x, y) < ASIDE)

    def board_from_part(self, name: str = "carton", time: float = np.inf) -> Pose:
        """The part's origin is in its middle."""
        return BASE_FROM_BOARD.inverse() @ self._world.where(name, self._world.moment(time))

    def camera_from_board(self, time: float = np.inf) -> Pose:
        return self._camera_from_base(time) @ BASE_FROM_BOARD

    def camera_from_part(self, name: str = "carton", time: float = np.inf) -> Pose:
        return self.camera_from_board(time) @ self.board_from_part(name, time)

    def landmarks(self, time: float = np.inf) -> Array:
        """(n, 2) pixels of the socket's landmarks in the wrist picture, whether or not they can be seen."""
        camera_from_socket = self._camera_from_base(time) @ self._world.where("socket", self._world.moment(time))
        return RIG.camera.project(camera_from_socket.apply(CONNECTORS[self._world.connector].landmarks))

    def _camera_from_base(self, time: float) -> Pose:
        return (self._world.moment(time).base_from_tool @ self._camera.tool_from_camera).inverse()
