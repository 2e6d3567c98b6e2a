"""Visual servoing on a socket's landmarks.

The residual is in the picture: from where the landmarks are to where they would be if the goal were right. The image
Jacobian turns it into a correction of the goal, and an iterated Kalman filter weighs that against the earlier pictures.
The landmarks' spacing and the parallax of the descent both tell the height, so one landmark serves a round hole.

A camera's stamps cannot tell its delay, so the filter estimates that too: the picture moves later than the arm does.
"""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from core.arrays import Array
from core.geometry import Intrinsics, Pose

FREE_AXES = [0, 1, 2, 5]  # of the tool's twist: x, y, z and yaw
ITERATIONS = 4  # of the update, each linearised where the last one led
# The state is a correction of those axes, then the delay beyond what the stamps allow for, and one frame's jitter.
PRIOR_SIGMA = np.array([1.0, 1.0, 0.0015, 1.0, 0.06, 0.005])  # m, rad and s
VELOCITY_STEP_S = 0.01  # of the difference that gives the camera's velocity
NOISE_PX, NOISE_PX_PER_M_S = 0.35, 5.0  # blur grows with the speed
PROCESS_NOISE_PER_M = np.array([0.03, 0.03, 0.005, 0.1, 0, 0])  # of travel: a camera is never aimed as calibrated
MAX_MAHALANOBIS_SQUARED = 30.0  # the gate on a measurement


def image_jacobian(points: Array) -> Array:
    """(2n, 6): how the images of points (n, 3) move with the camera's twist, at a focal length of 1.

    This is the paper's equation 6.
    """
    (x, y), near, zero = (points[:, :2] / points[:, 2:]).T, 1 / points[:, 2], np.zeros(len(points))
    across = np.column_stack([-near, zero, x * near, x * y, -1 - x * x, y])
    down = np.column_stack([zero, -near, y * near, 1 + y * y, -x * y, -x])
    return np.stack([across, down], axis=1).reshape(-1, 6)


def tool_jacobian(points: Array, camera_from_tool: Pose) -> Array:
    """(2n, 4): the same for the tool's x, y, z and yaw. The camera is off its axis, so yaw also carries it."""
    rotation, twists = camera_from_tool.rotation, np.zeros((6, 6))
    twists[:3, :3] = twists[3:, 3:] = rotation
    twists[:3, 3:] = np.cross(camera_from_tool.translation, rotation.T).T
    return image_jacobian(points) @ twists[:, FREE_AXES]


def displaced(pose: Pose, by: Array) -> Pose:
    """In its own x, y, z and yaw."""
    return pose @ Pose.from_rotvec((0, 0, by[3]), by[:3])


class SocketFilter:
    """Where a socket is, as `base_from_socket`, whose frame is that of the tool as the plug was shown to enter."""

    def __init__(self, landmarks: Array, camera: Intrinsics, base_from_socket: Pose) -> None:
        self._landmarks, self._camera = landmarks, camera
        self.base_from_socket, self._covariance = base_from_socket, np.diag(PRIOR_SIGMA**2)
        if len(landmarks) == 1:
            self._covariance[3, 3] = 1e-12  # it shows no yaw, so the taught one stays
        self._last: tuple[float, Pose] | None = None
        self.updates, self.delay = 0, 0.0
        self.pixels = np.zeros((len(landmarks), 2))  # of the last update

    @staticmethod
    def initialised(
        landmarks: Array, camera: Intrinsics, taught: Pose, pixels: Array, eye: Pose
    ) -> SocketFilter | None:
        """A first estimate: at the taught height, where the pixels' lines of sight come to it."""
        shown_from_camera = taught.inverse() @ eye
        rays, origin = camera.rays(pixels) @ shown_from_camera.rotation.T, shown_from_camera.translation
        if rays[:, 2].min() < 0.1:
            return None
        seen = (origin + rays * ((landmarks[:, 2] - origin[2]) / rays[:, 2])[:, None])[:, :2] @ (1, 1j)
        wanted = landmarks[:, :2] @ (1, 1j)
        yaw = np.angle(np.vdot(wanted - wanted.mean(), seen - seen.mean())) if len(landmarks) > 1 else 0.0
        offset = seen.mean() - np.exp(1j * yaw) * wanted.mean()
        return SocketFilter(landmarks, camera, displaced(taught, np.array([offset.real, offset.imag, 0, yaw])))

    def predicted(self, base_from_camera: Pose) -> Array:
        """The landmarks' pixels."""
        return self._camera.project((base_from_camera.inverse() @ self.base_from_socket).apply(self._landmarks))

    def update(self, pixels: Array, eye_before: Callable[[float], Pose], time: float) -> bool:
        """`eye_before` gives `base_from_camera` so many seconds before the frame's stamp, which is `time`.

        False, and nothing changes, if the pixels cannot be this socket's.
        """
        travel, speed = 0.0, 0.0
        if self._last:
            travel = float(np.linalg.norm(eye_before(self.delay).translation - self._last[1].translation))
            speed = travel / (time - self._last[0])
        prior = self._covariance + np.diag((PROCESS_NOISE_PER_M * travel * self._observable) ** 2)
        prior[5, :] = prior[:, 5] = 0  # each frame has a jitter of its own
        prior[5, 5] = PRIOR_SIGMA[5] ** 2
        information, noise = np.linalg.inv(prior), (NOISE_PX + NOISE_PX_PER_M_S * speed) / self._camera.focal
        seen, correction = self._camera.rays(pixels)[:, :2].ravel(), np.zeros(6)
        for _ in range(ITERATIONS):
            socket, delay = displaced(self.base_from_socket, correction), self.delay + correction[4:].sum()
            camera_from_socket = eye_before(delay).inverse() @ socket
            points = camera_from_socket.apply(self._landmarks)
            earlier = (eye_before(delay + VELOCITY_STEP_S).inverse() @ socket).apply(self._landmarks)
            by_delay = (_normalised(earlier) - _normalised(points)) / VELOCITY_STEP_S
            by_pose = -tool_jacobian(points, camera_from_socket)  # the socket moves, and not the camera
            jacobian, residual = (
                np.column_stack([by_pose, by_delay, by_delay]) / noise,
                (seen - _normalised(points)) / noise,
            )
            covariance = np.linalg.inv(information + jacobian.T @ jacobian)
            mahalanobis_squared = residual @ residual + correction @ information @ correction
            correction = correction + covariance @ (jacobian.T @ residual - information @ correction)
        if not mahalanobis_squared < MAX_MAHALANOBIS_SQUARED:
            return False
        self.base_from_socket, self._covariance = displaced(self.base_from_socket, correction), covariance
        self.delay, self.updates = self.delay + float(correction[4]), self.updates + 1
        self._last, self.pixels = (time, eye_before(self.delay)), pixels
        return True

    @property
    def _observable(self) -> Array:
        return np.array([1, 1, 1, len(self._landmarks) > 1, 1, 1])


def _normalised(points: Array) -> Array:
    """(2n,): their images at a focal length of 1."""
    return (points[:, :2] / points[:, 2:]).ravel()
