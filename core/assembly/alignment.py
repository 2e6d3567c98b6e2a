"""Bringing the plug to just above its socket by sight."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from core.arrays import Array, Image
from core.assembly.activity import Activity, Command, Failed, Observation, Sight
from core.assembly.rig import Rig, pointing_down
from core.assembly.servo import Correction, correction
from core.assembly.steps import Insert
from core.assembly.trajectory import Trajectory
from core.devices.protocols import Frame
from core.geometry import Pose
from core.landmarks.finder import Landmarks

STALE = 0.2  # seconds from an exposure, after which the arm does not move on it
PATIENCE = 1.5  # seconds without a usable frame
TIME_LIMIT = 10.0
MOST_SHIFT = 0.15  # of the socket from the start
MOST_YAW = np.radians(20)
HEIGHT_TOLERANCE = 0.008  # of the socket's face, against the job's
FRAMES = 5  # whose median is believed
ARRIVED = 0.0004, np.radians(0.1)
CLOSE_LOOK = 0.008  # only frames from this near are trusted for the last of the way
CAUTION = 0.15  # a height judged from afar is rough, so the goal is raised by this share of the distance
DARK = 25  # grey levels


@dataclass(frozen=True, eq=False)
class SocketSeen:
    landmarks: Landmarks
    correction: Correction


@dataclass(frozen=True, eq=False)
class SocketSpotter:
    """The analysis of each frame. It runs on the vision thread."""

    find: Callable[[Image], Landmarks | None]
    step: Insert
    rig: Rig

    def __call__(self, frame: Frame) -> SocketSeen | None:
        landmarks = self.find(frame.image)
        move = landmarks and correction(landmarks.pixels, np.array(self.step.landmarks), self.rig)
        return SocketSeen(landmarks, move) if landmarks and move else None


class Alignment(Activity):
    """Servos to `hover`, a point in the socket's frame, descending as it aligns.

    Each correction is applied to the pose that the arm had at the exposure, so the camera's delay causes no overshoot.
    """

    def __init__(self, spotter: SocketSpotter, hover: Array, seen: Observation) -> None:
        self._spotter, self._hover = spotter, Pose.from_translation(hover)
        self._trajectory = Trajectory(seen.arm.base_from_tool, straight=False)
        self._began = self._judged = seen.arm.time
        self._sockets: deque[Array] = deque(maxlen=FRAMES)  # x, y, z, yaw, and the tool's height above it
        self._used: tuple[float, Pose] | None = None  # the newest usable frame's time and base_from_tool
        self._trouble = ""
        self._held = True
        self.base_from_socket = Pose.identity()  # meaningless until it is done

    def step(self, seen: Observation) -> Command | None:
        now, sight = seen.arm.time, seen.sight
        if sight and sight.base_from_tool and sight.analysis is self._spotter and sight.frame.time > self._judged:
            self._judged = sight.frame.time
            self._judge(sight, sight.base_from_tool, now)
        age = now - (self._used[0] if self._used else self._began)
        if age > PATIENCE:
            recent = self._trouble if now - self._judged < PATIENCE / 2 else ""
            raise Failed(recent or "The wrist camera's pictures are late or missing. Check its cable.")
        if now - self._began > TIME_LIMIT:
            raise Failed("The plug did not settle over the socket. Check that the socket is fixed and well lit.")
        if age > STALE and not self._held:
            self._trajectory.brake()
            self._held = True
        if self._used and not self._held and self._arrived(seen.arm.base_from_tool, self._used[1]):
            return None
        return Command(self._trajectory.advance())

    def _judge(self, sight: Sight, base_from_tool: Pose, now: float) -> None:
        step = self._spotter.step
        if sight.result is None:
            self._trouble = (
                "The wrist camera sees only darkness. Uncover it, or turn on the light."
                if sight.frame.image[::8, ::8].mean() < DARK
                else "The socket is not in view. Put it under the camera, uncovered and facing as the plug does."
            )
            return
        base_from_socket = base_from_tool @ sight.result.correction.tool_from_entry
        place, yaw = base_from_socket.translation, (base_from_socket @ pointing_down((0, 0, 0)).inverse()).rotvec[2]
        if abs(yaw) > MOST_YAW:
            self._trouble = f"The socket is turned by {np.degrees(abs(yaw)):.0f}°. Turn it to match the plug."
        elif abs(place[2] - step.socket_height) > HEIGHT_TOLERANCE:
            self._trouble = "What the camera sees is not this job's socket at its usual height. Check the fixture."
        elif np.linalg.norm(place[:2] - step.start[:2]) > MOST_SHIFT:
            self._trouble = "The socket is too far from where this job starts. Bring it nearer."
        elif now - sight.frame.time > STALE:
            self._trouble = ""
        else:
            self._sockets.append(np.array([*place, yaw, base_from_tool.translation[2] - place[2]]))
            *middle, yaw, seen_from = np.median(self._sockets, axis=0)
            self.base_from_socket = pointing_down(middle, yaw)
            above = Pose.from_translation((0, 0, CAUTION * max(seen_from - CLOSE_LOOK, 0)))
            self._trajectory.aim(above @ self.base_from_socket @ self._hover)
            self._used, self._held = (sight.frame.time, base_from_tool), False

    def _arrived(self, now: Pose, at_exposure: Pose) -> bool:
        goal_from_base = (self.base_from_socket @ self._hover).inverse()
        error = goal_from_base @ now
        close = len(self._sockets) == FRAMES and (goal_from_base @ at_exposure).distance < CLOSE_LOOK
        return close and error.distance < ARRIVED[0] and error.angle < ARRIVED[1]
