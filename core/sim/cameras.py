"""Pictures of the cell. Draw and close on one thread only: a GL context belongs to the thread that made it."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import ExitStack
from threading import Lock

import cv2
import mujoco
import numpy as np
from numpy.random import Generator

from core.arrays import Array, Image
from core.errors import DeviceError
from core.geometry import Intrinsics, Pose
from core.imaging import Frame
from core.sim.disturbances import Disturbances
from core.sim.scene import RIG
from core.sim.sensor import SimCamera, through_lens
from core.sim.world import TICK, Moment, World

MIN_STREAK, LONGEST_STREAK = 0.5, 30  # pixels of motion blur
ARM_GROUP = 1
_OPENGL = Lock()  # cells that drew at the same moment, each on its own thread and context, have crashed the process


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
        self._arrange(moment, base_from_camera, camera, arm)
        width, height = camera.size
        viewport, picture = mujoco.MjrRect(0, 0, width, height), np.empty((height, width, 3), np.uint8)
        with _OPENGL:
            gl, context = self._contexts = self._contexts or self._open()
            gl.make_current()
            mujoco.mjr_render(viewport, self._scene, context)
            mujoco.mjr_readPixels(picture, depth, viewport, context)
        if depth is not None:
            near, far = self._model.vis.map.znear, self._model.vis.map.zfar
            nearness = depth[::-1]  # from 1 at the near plane to 0 at the far one
            depth[:] = np.where(nearness > 0, near * far / (near + nearness * (far - near)), 0)
        return cv2.cvtColor(cv2.flip(picture, 0), cv2.COLOR_RGB2BGR)

    def close(self) -> None:
        with _OPENGL:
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
            pixel, (width, height), (x, y) = eye.frustum_near / camera.focal, camera.size, camera.matrix[:2, 2] + 0.5
            eye.frustum_top, eye.frustum_bottom = pixel * y, pixel * (y - height)
            eye.frustum_center = pixel * (width / 2 - x)
        scene.lights[0].dir = ahead  # the headlight


class WristCamera(SimCamera):
    """It rides on the tool, so whatever the tool does not carry is smeared as the arm moves."""

    def __init__(self, world: World, painter: Painter, mount: Pose, covered: Callable[[], bool]) -> None:
        super().__init__(lambda: world.time, RIG.camera, self._picture, covered)
        self._world, self._painter, self._mount = world, painter, mount
        self.tool_from_camera = mount  # the true one

    def reset(self, rng: Generator, wait: Callable[[float], None], disturbances: Disturbances) -> None:
        super().reset(rng, wait, disturbances)
        self.tool_from_camera = self._mount @ disturbances.hand_eye
        # What is nearer than the plane of the plug's tip is carried by the tool.
        (width, height), pose = RIG.camera.size, self.tool_from_camera
        slope = pose.rotation[2] @ np.linalg.inv(RIG.camera.matrix)
        ahead = slope[0] * np.arange(width) + slope[1] * np.arange(height)[:, None] + slope[2]
        self._carried_within = ((0.0003 - pose.translation[2]) / ahead).astype(np.float32)

    def close(self) -> None:
        self._painter.close()

    def _picture(self, time: float) -> Frame:
        moment, camera = self._world.moment(time), RIG.camera
        base_from_camera = moment.base_from_tool @ self.tool_from_camera
        # The renderer samples a pixel at one point. Taking the same one each time would bias every still edge.
        right, down = self._rng.uniform(-0.5, 0.5, 2)
        sampled = Intrinsics(camera.size, camera.matrix - np.array([[0, 0, right], [0, 0, down], [0, 0, 0]]))
        depth = np.empty(camera.size[::-1], np.float32)
        image = self._painter.draw(moment, base_from_camera, sampled, depth=depth)
        earlier = self._world.moment(moment.time - TICK).base_from_tool @ self.tool_from_camera
        middle = np.array([0, 0, depth[camera.size[1] // 2, camera.size[0] // 2] or 1])
        flow = np.diff(camera.project([middle, (earlier.inverse() @ base_from_camera).apply(middle)]), axis=0)[0]
        if np.linalg.norm(streak := flow * self.shutter / TICK) > MIN_STREAK:
            image = _smeared(image, streak, (depth > 0) & (depth < self._carried_within))
        return Frame(through_lens(image, (right, down)), moment.time, depth)


def _smeared(image: Image, streak: Array, sharp: Array) -> Image:
    """Along a streak (2,) of pixels, but for the mask `sharp`, which neither blurs nor bleeds into the rest."""
    streak = streak.clip(-LONGEST_STREAK, LONGEST_STREAK)
    along = np.linspace(-0.5, 0.5, 16)
    across, down = (
        np.maximum(1 - np.abs(np.arange(-reach, reach + 1)[:, None] - length * along), 0)
        for length, reach in zip(streak, np.ceil(np.abs(streak) / 2), strict=True)
    )
    kernel = (down @ across.T / len(along)).astype(np.float32)
    smeared = cv2.filter2D(image, -1, kernel)
    x, y, width, height = cv2.boundingRect(sharp.view(np.uint8))
    if width:
        near = np.s_[max(y - len(down), 0) : y + height + len(down), max(x - len(across), 0) : x + width + len(across)]
        free = (~sharp[near]).view(np.uint8)
        share = cv2.cvtColor(cv2.filter2D(free, cv2.CV_32F, kernel), cv2.COLOR_GRAY2BGR)
        behind = cv2.filter2D(cv2.copyTo(image[near], free), cv2.CV_32F, kernel)
        smeared[near] = cv2.copyTo(cv2.divide(behind, share, dtype=cv2.CV_8U), free, image[near].copy())
    return smeared
