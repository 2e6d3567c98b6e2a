"""A camera whose pictures MuJoCo draws, with depth and motion blur. A GL context belongs to the thread that made it."""

from __future__ import annotations

from contextlib import ExitStack
from functools import cached_property
from threading import Lock

import cv2
import mujoco
import numpy as np
from numpy.random import Generator

from core.arrays import Array, Image
from core.devices import DeviceCause
from core.errors import DeviceError
from core.geometry import Intrinsics, Pose
from core.imaging import Frame
from core.sim.devices.camera import BLUR_PX, SimCamera
from core.sim.disturbances import Disturbances
from core.sim.scenario import Scenario
from core.sim.world import TICK_S, Snapshot

MIN_STREAK_PX, MAX_STREAK_PX = 0.5, 30  # of motion blur
ARM_GROUP = 1
_OPENGL = Lock()  # cells that drew at the same snapshot, each on its own thread and context, have crashed the process


class Renderer:
    """Draws snapshots, so that it never touches the running physics."""

    def __init__(self, model: mujoco.MjModel) -> None:
        self._model = model
        self._data = mujoco.MjData(model)
        self._scene = mujoco.MjvScene(model, maxgeom=model.ngeom + 10)
        self._scene.flags[mujoco.mjtRndFlag.mjRND_SHADOW] = False
        self._options = mujoco.MjvOption()
        self._opened = ExitStack()
        self._contexts: tuple[mujoco.GLContext, mujoco.MjrContext] | None = None

    def draw(
        self,
        snapshot: Snapshot,
        base_from_camera: Pose,
        camera: Intrinsics,
        arm: bool = False,
        depth: Array | None = None,
    ) -> Image:
        """A clean picture through a pinhole. Fills `depth`, if given, with metres, and 0 where nothing is."""
        self._arrange(snapshot, base_from_camera, camera, arm)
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
            gl = mujoco.GLContext(self._model.vis.global_.offwidth, self._model.vis.global_.offheight)
            self._opened.callback(gl.free)
            gl.make_current()
            context = mujoco.MjrContext(self._model, mujoco.mjtFontScale.mjFONTSCALE_50)
        except (ImportError, RuntimeError, mujoco.FatalError) as error:
            raise DeviceError(
                f"The simulated cell cannot draw ({error}). Install OpenGL drivers: on Debian, libegl1 and libgl1.",
                DeviceCause.CAMERA_ABSENT,
            ) from error
        self._opened.callback(context.free)
        context.readDepthMap = mujoco.mjtDepthMap.mjDEPTH_ZEROFAR
        mujoco.mjr_setBuffer(mujoco.mjtFramebuffer.mjFB_OFFSCREEN, context)
        return gl, context

    def _arrange(self, snapshot: Snapshot, base_from_camera: Pose, camera: Intrinsics, arm: bool) -> None:
        model, data, scene = self._model, self._data, self._scene
        data.qpos[:], data.mocap_pos[:], data.mocap_quat[:] = snapshot.qpos, snapshot.mocap_pos, snapshot.mocap_quat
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


class OpenGlCamera(SimCamera):
    """On a wrist, whatever the tool does not carry is smeared as the arm moves."""

    @cached_property
    def _renderer(self) -> Renderer:
        return Renderer(self._world.model)

    def reset(self, rng: Generator, scenario: Scenario, disturbances: Disturbances) -> None:
        super().reset(rng, scenario, disturbances)
        # What is nearer than the plane of the plug's tip is carried by the tool.
        (width, height), pose = self.factory_lens.size, self._calibrated.mount_from_camera @ disturbances.hand_eye
        slope = pose.rotation[2] @ np.linalg.inv(self.factory_lens.matrix)
        ahead = slope[0] * np.arange(width) + slope[1] * np.arange(height)[:, None] + slope[2]
        self._carried_within = ((0.0003 - pose.translation[2]) / ahead).astype(np.float32)

    def overview(self) -> Image:
        view = self._world.spec.overview
        return self._renderer.draw(self._world.snapshot(), view.pose, view.lens, arm=True)

    def close(self) -> None:
        self._renderer.close()

    def draw(self, time: float) -> Frame:
        snapshot, camera = self._world.snapshot(time), self.factory_lens
        base_from_camera = self.base_from_camera(snapshot)
        # The renderer samples a pixel at one point. Taking the same one each time would bias every still edge.
        right, down = self._rng.uniform(-0.5, 0.5, 2)
        sampled = Intrinsics(camera.size, camera.matrix - np.array([[0, 0, right], [0, 0, down], [0, 0, 0]]))
        depth = np.empty(camera.size[::-1], np.float32)
        image = self._renderer.draw(snapshot, base_from_camera, sampled, depth=depth)
        earlier = self.base_from_camera(self._world.snapshot(snapshot.time - TICK_S))
        centre = np.array([0, 0, depth[camera.size[1] // 2, camera.size[0] // 2] or 1])
        flow = np.diff(camera.project([centre, (earlier.inverse() @ base_from_camera).apply(centre)]), axis=0)[0]
        if np.linalg.norm(streak := flow * self._exposure_s / TICK_S) > MIN_STREAK_PX:
            image = _smeared(image, streak, (depth > 0) & (depth < self._carried_within))
        return Frame(_through_lens(image, (right, down)), snapshot.time, depth)


def _through_lens(image: Image, offset_px: tuple[float, float]) -> Image:
    """Blurred as by a lens, and moved by up to half a pixel."""
    across, down = (np.exp(-0.5 * ((np.arange(-2, 3) + by) / BLUR_PX) ** 2) for by in offset_px)
    return cv2.sepFilter2D(image, -1, across / across.sum(), down / down.sum())


def _smeared(image: Image, streak: Array, sharp: Array) -> Image:
    """Along a streak (2,) of pixels, but for the mask `sharp`, which neither blurs nor bleeds into the rest."""
    streak = streak.clip(-MAX_STREAK_PX, MAX_STREAK_PX)
    along = np.linspace(-0.5, 0.5, 16)
    across, down = (
        np.maximum(1 - np.abs(np.arange(-radius, radius + 1)[:, None] - length * along), 0)
        for length, radius in zip(streak, np.ceil(np.abs(streak) / 2), strict=True)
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
