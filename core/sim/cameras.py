"""Pictures of the cell. Draw and close on one thread only: a GL context belongs to the thread that made it."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import ExitStack
from math import floor

import cv2
import mujoco
import numpy as np
from numpy.random import Generator

from core.arrays import Array, Image
from core.devices.protocols import Frame
from core.errors import DeviceError
from core.geometry import Intrinsics, Pose
from core.sim.scene import RIG
from core.sim.world import TICK, Moment, World

RATE = 30  # frames a second
DELAY = 0.05  # from exposure to delivery
BLUR = 0.6  # pixels
NOISE = 2.0  # grey levels
NEAREST_DEPTH = 0.2
DEPTH_NOISE = 0.004  # metres at 1 m; it grows with the square of the distance
ARM_GROUP = 1


class Painter:
    """Draws remembered moments, so that it never touches the running physics."""

    def __init__(self, model: mujoco.MjModel) -> None:
        self._model = model
        self._data = mujoco.MjData(model)
        self._scene = mujoco.MjvScene(model, maxgeom=model.ngeom + 10)
        self._scene.flags[mujoco.mjtRndFlag.mjRND_SHADOW] = False
        self._options = mujoco.MjvOption()
        self._opened = ExitStack()
        self._contexts: tuple[mujoco.GLContext, mujoco.MjrContext] | None = None

    def draw(
        self, moment: Moment, base_from_camera: Pose, camera: Intrinsics, arm: bool = False, depth: Array | None = None
    ) -> Image:
        """A clean picture through a pinhole. Fills `depth`, if given, with metres, and 0 where nothing is."""
        gl, context = self._contexts = self._contexts or self._open()
        gl.make_current()
        self._arrange(moment, base_from_camera, camera, arm)
        width, height = camera.size
        viewport, picture = mujoco.MjrRect(0, 0, width, height), np.empty((height, width, 3), np.uint8)
        mujoco.mjr_render(viewport, self._scene, context)
        mujoco.mjr_readPixels(picture, depth, viewport, context)
        if depth is not None:
            near, far = self._model.vis.map.znear, self._model.vis.map.zfar
            nearness = depth[::-1]  # from 1 at the near plane to 0 at the far one
            depth[:] = np.where(nearness > 0, near * far / (near + nearness * (far - near)), 0)
        return cv2.cvtColor(cv2.flip(picture, 0), cv2.COLOR_RGB2BGR)

    def close(self) -> None:
        if self._contexts:
            self._contexts[0].make_current()
        self._opened.close()
        self._contexts = None

    def _open(self) -> tuple[mujoco.GLContext, mujoco.MjrContext]:
        try:
            gl = mujoco.GLContext(*RIG.camera.size)
            self._opened.callback(gl.free)
            gl.make_current()
            context = mujoco.MjrContext(self._model, mujoco.mjtFontScale.mjFONTSCALE_50)
        except (ImportError, RuntimeError, mujoco.FatalError) as error:
            raise DeviceError(
                f"The simulated cell cannot draw ({error}). Install OpenGL drivers: on Debian, libegl1 and libgl1."
            ) from error
        self._opened.callback(context.free)
        context.readDepthMap = mujoco.mjtDepthMap.mjDEPTH_ZEROFAR
        mujoco.mjr_setBuffer(mujoco.mjtFramebuffer.mjFB_OFFSCREEN, context)
        return gl, context

    def _arrange(self, moment: Moment, base_from_camera: Pose, camera: Intrinsics, arm: bool) -> None:
        model, data, scene = self._model, self._data, self._scene
        data.qpos[:], data.mocap_pos[:], data.mocap_quat[:] = moment.joints, moment.places, moment.turns
        mujoco.mj_kinematics(model, data)
        mujoco.mj_camlight(model, data)
        self._options.geomgroup[ARM_GROUP] = arm
        mujoco.mjv_updateScene(model, data, self._options, None, mujoco.MjvCamera(), mujoco.mjtCatBit.mjCAT_ALL, scene)
        _, down, ahead = base_from_camera.rotation.T
        for eye in scene.camera:
            eye.pos, eye.forward, eye.up = base_from_camera.translation, ahead, -down
            eye.frustum_top = eye.frustum_near * camera.size[1] / 2 / camera.focal
            eye.frustum_bottom, eye.frustum_center = -eye.frustum_top, 0
        scene.lights[0].dir = ahead  # the headlight


class WristCamera:
    """A `Camera` that is blurred, noisy and late, and that draws a frame only when one is read."""

    def __init__(self, world: World, painter: Painter, covered: Callable[[], bool]) -> None:
        self._world, self._painter, self._covered = world, painter, covered
        width, height = RIG.camera.size
        # Each frame takes its noise from another place in this, since fresh noise would cost more than the drawing.
        self._grain = np.random.default_rng(0).standard_normal(width * height * 4, np.float32)
        self._speckle = np.rint(NOISE * self._grain).astype(np.int8)
        self.tool_from_camera = RIG.tool_from_camera  # the true one

    def reset(self, rng: Generator, wait: Callable[[float], None]) -> None:
        self._rng = rng
        self.wait = wait  # how `read` lets a tick pass: where a thread runs the cell, it just waits for that
        self._last = self._newest()

    @property
    def ready(self) -> bool:
        """Whether `read` would return at once."""
        return self.unread > 0

    @property
    def unread(self) -> int:
        """How many frames have come since the last one that was read."""
        return self._newest() - self._last

    def read(self) -> Frame:
        while not self.ready:
            self.wait(TICK)
        self._last = self._newest()
        moment = self._world.moment(self._last / RATE)
        depth = np.empty(RIG.camera.size[::-1], np.float32)
        clean = self._painter.draw(moment, moment.base_from_tool @ self.tool_from_camera, RIG.camera, depth=depth)
        if self._covered():
            clean[:], depth[:] = 6, 0
        start = self._rng.integers(depth.size)
        speckle = self._speckle[start : start + clean.size].reshape(clean.shape)
        image = cv2.add(cv2.GaussianBlur(clean, (3, 3), BLUR), speckle, dtype=cv2.CV_8U)
        depth *= depth >= NEAREST_DEPTH
        depth += DEPTH_NOISE * depth * depth * self._grain[start : start + depth.size].reshape(depth.shape)
        return Frame(image, moment.time, depth)

    def close(self) -> None:
        self._painter.close()

    def _newest(self) -> int:
        return floor((self._world.time - DELAY) * RATE + 1e-6)
