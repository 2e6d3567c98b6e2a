"""Bringing the plug to just above its socket by sight."""

from __future__ import annotations

import numpy as np

from core.arrays import Array
from core.geometry import Pose
from core.motion.activity import Activity, Command, Failed, FrameResult, Observation
from core.motion.insertion.relief import Relief
from core.motion.insertion.servo import SocketBelief
from core.motion.insertion.socket_detector import SocketDetector
from core.motion.trajectory import Trajectory

STALE = 0.2  # seconds from an exposure, after which the arm does not move on it
PATIENCE = 0.8  # seconds without a usable frame
TIME_LIMIT = 10.0
MAX_SHIFT = 0.15  # of the socket from where it was shown
MAX_YAW = np.radians(20)
HEIGHT_TOLERANCE = 0.008
CONFIRMED, SETTLED = 2, 6  # sightings that agree: before the arm moves, and before it goes on without more
MAX_STRANGE = 4  # sightings in a row that do not agree, after which the socket counts as moved
ARRIVED = 0.0004, np.radians(0.1)
CLOSE_LOOK = 0.008  # the last of the way needs a frame from this near
SHADOW = 0.015  # from this near, the plug may hide the landmarks
MARGIN = 25  # pixels from the picture's edge, where landmarks may go unfound
CAUTION = 0.15  # a height judged from afar is rough, so the goal is raised by this share of the distance
PLUG_STRIDE, PLUG_FRAMES = 0.002, 4  # travel between the frames that show the plug, and frames between its measurements
DARK = 25  # grey levels

OCCUPIED = "The socket is occupied, or something stands in its place. Take that away."
NOT_IN_VIEW = "The socket is missing or out of view. Put it under the camera, uncovered and facing as the plug does."


class Missed(Failed):
    """Another attempt may succeed."""


class Unseen(Failed):
    """A look from higher up may find the socket, or find it empty."""


class Alignment(Activity):
    """Servos to `hover`, a point in the entering tool's frame, descending as it aligns.

    Each picture is paired with the pose that the arm had at the exposure, so the camera's delay causes no overshoot.
    """

    def __init__(self, spotter: SocketDetector, hover: Array, seen: Observation) -> None:
        self._spotter, self._hover = spotter, Pose.from_translation(hover)
        self._trajectory = Trajectory(seen.arm.base_from_tool, straight=False)
        self._began = self._judged = self._trusted = seen.arm.time
        self._belief: SocketBelief | None = None
        self._strange = 0
        self._plug_sum, self._plug_frames, self._plug_from = np.zeros(()), 0, np.full(3, np.inf)
        self._trouble: Failed | None = None
        self._held, self._close = True, False
        self.tool_from_plug = None if spotter.plug else Pose.identity()  # unless it is seen, it sits as it was shown
        self.base_from_entry = spotter.step.base_from_entry  # the tool's, as the plug enters
        self.line_of_sight = np.array([0.0, 0, 1])  # to the socket when it was last seen, in that frame, for a z of 1

    def step(self, seen: Observation) -> Command | None:
        now, frame_result = seen.arm.time, seen.frame_result
        if (
            frame_result
            and frame_result.base_from_tool
            and frame_result.analysis is self._spotter
            and frame_result.frame.time > self._judged
        ):
            self._judged = frame_result.frame.time
            if now - frame_result.frame.time <= STALE:
                self._judge(frame_result, frame_result.base_from_tool)
        if now - self._trusted > PATIENCE:
            recent = self._trouble if now - self._judged < PATIENCE / 2 else None
            raise recent or Failed("The wrist camera's pictures are late or missing. Check its cable.")
        if now - self._began > TIME_LIMIT:
            raise Failed("The plug did not settle over the socket. Check that the socket is fixed and well lit.")
        if now - self._trusted > STALE and not self._held:
            self._trajectory.brake()
            self._held = True
        if self._close and not self._held and seen.arm.base_from_tool.near(self._goal, ARRIVED):
            if self.tool_from_plug is None:
                raise Missed(
                    "The plug does not look as it was shown. Check that it is the right one, and held straight."
                )
            return None
        return Command(self._trajectory.advance())

    @property
    def _goal(self) -> Pose:
        return self.base_from_entry @ self._hover

    def _judge(self, frame_result: FrameResult, base_from_tool: Pose) -> None:
        eye = self._spotter.calibrated.base_from_camera(base_from_tool)
        self._trouble = None
        if frame_result.frame.image[::8, ::8].mean() < DARK:
            self._trouble = Failed("The wrist camera is covered, or the light is off. It sees only darkness.")
            return
        away = (self._goal.inverse() @ base_from_tool).distance
        hidden = self._hidden(eye, away)
        if frame_result.result and self._believe(frame_result, eye, hidden):
            self._measure_plug(frame_result.result.plug, base_from_tool)
            self._seen_from(eye)
        elif not hidden:
            relief = self._relief(frame_result, eye, self._spotter.step.base_from_entry)
            stands = relief and relief.anything_stands(MAX_SHIFT)
            self._trouble = self._trouble or Unseen(OCCUPIED if stands else NOT_IN_VIEW)
            return
        if self._belief and self._belief.sightings == CONFIRMED:
            # A plug in the socket can leave its landmarks in view, and the arm could not stop in time on touching it.
            relief = self._relief(frame_result, eye, self._belief.base_from_socket)
            if relief and (occupied := relief.occupied(self._spotter.calibrated.tool_from_camera)) is not False:
                raise Failed(OCCUPIED) if occupied else Unseen(OCCUPIED)
        if self._belief and self._belief.sightings >= CONFIRMED:
            self.base_from_entry = self._belief.base_from_socket @ (self.tool_from_plug or Pose.identity()).inverse()
            above = Pose.from_translation((0, 0, CAUTION * max(away - CLOSE_LOOK, 0)))
            self._trajectory.aim(above @ self.base_from_entry @ self._hover)
            self._trusted, self._held = frame_result.frame.time, False
            self._close = away < CLOSE_LOOK and self._belief.sightings >= SETTLED

    def _hidden(self, eye: Pose, away: float) -> bool:
        """Whether the socket is known well, and there is a good reason not to see it."""
        if not self._belief or self._belief.sightings < SETTLED:
            return False
        pixels, size = self._belief.expected(eye), np.array(self._spotter.calibrated.camera.size)
        return bool(away < SHADOW or np.any((pixels < MARGIN) | (pixels > size - MARGIN)))

    def _believe(self, frame_result: FrameResult, eye: Pose, hidden: bool) -> bool:
        spotter, time = self._spotter, frame_result.frame.time
        candidates = [
            found.pixels for found in frame_result.result.sockets if len(found.pixels) == len(spotter.landmarks)
        ]
        if self._belief and any(self._belief.correct(pixels, eye, time) for pixels in candidates):
            self._strange = 0
            return self._acceptable(self._belief)
        self._strange += not hidden
        if self._belief and self._belief.sightings >= CONFIRMED and self._strange < MAX_STRANGE:
            return False
        relief = self._relief(frame_result, eye, spotter.step.base_from_entry)
        for pixels in candidates:
            if relief and relief.height_round(pixels[0]) < -HEIGHT_TOLERANCE:
                continue  # a washer on the table can look much like a hole
            belief = SocketBelief.roughly(
                spotter.landmarks, spotter.calibrated.camera, spotter.step.base_from_entry, pixels, eye
            )
            if belief and self._acceptable(belief, belief.correct(pixels, eye, time)):
                self._belief, self._strange, self._close = belief, 0, False
                return True
        return False

    def _acceptable(self, belief: SocketBelief, fits: bool = True) -> bool:
        moved = self._spotter.step.base_from_entry.inverse() @ belief.base_from_socket
        if moved.angle > MAX_YAW:
            self._trouble = Failed(
                f"The socket is turned by {np.degrees(moved.angle):.0f}°. Turn it to match the plug."
            )
        elif not fits or abs(moved.translation[2]) > HEIGHT_TOLERANCE:
            self._trouble = Failed("What the camera sees is not this job's socket at its height. Check the fixture.")
        elif moved.distance > MAX_SHIFT:
            self._trouble = Failed("The socket is too far from where it was shown. Bring it nearer.")
        else:
            return True
        return False

    def _measure_plug(self, strength: Array | None, base_from_tool: Pose) -> None:
        """Only frames from different places count, so that nothing behind the plug stays still in their mean."""
        place, plug = base_from_tool.translation, self._spotter.plug
        if plug and strength is not None and np.linalg.norm(place - self._plug_from) > PLUG_STRIDE:
            self._plug_sum, self._plug_frames, self._plug_from = self._plug_sum + strength, self._plug_frames + 1, place
            if self._plug_frames % PLUG_FRAMES == 0:
                self.tool_from_plug = plug.locate((self._plug_sum / self._plug_frames).astype(np.float32))

    def _seen_from(self, eye: Pose) -> None:
        way = self._spotter.landmarks.mean(axis=0) - self.base_from_entry.inverse().apply(eye.translation)
        self.line_of_sight = way / way[2]

    def _relief(self, frame_result: FrameResult, eye: Pose, base_from_socket: Pose) -> Relief | None:
        spotter, depth = self._spotter, frame_result.frame.depth
        return (
            None
            if depth is None
            else Relief(depth, spotter.calibrated.camera, eye, base_from_socket, spotter.landmarks)
        )
