"""Bringing the plug to just above its socket by visual servoing."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

import numpy as np

from core.arrays import Array, Image
from core.devices import DeviceCause
from core.geometry import Pose
from core.motion.activity import Activity, Command, Failed, FrameResult, Observation
from core.motion.causes import MotionCause
from core.motion.insertion.height_map import HeightMap
from core.motion.insertion.mouth import likeness
from core.motion.insertion.neighbours import identify
from core.motion.insertion.servo import SocketFilter
from core.motion.insertion.socket_detector import SocketDetector
from core.motion.trajectory import MAX_SPEED_M_S, Trajectory

MAX_FRAME_AGE_S = 0.2  # from an exposure, after which the arm does not move on it
FRAME_TIMEOUT_S = 0.8  # without a usable frame
MAX_DELAY_S = 0.15  # of the camera, beyond what its stamps allow for
SERVO_TIMEOUT_S = 12.0
MAX_OFFSET_M, MAX_YAW_RAD, HEIGHT_TOLERANCE_M = 0.15, np.radians(20), 0.008  # of the socket from where it was taught
UPDATES_TO_MOVE, UPDATES_TO_COAST = 2, 6  # of the filter: before the arm moves, and before it goes on without more
MAX_OUTLIERS = 4  # in a row, after which the socket counts as moved
GOAL_TOLERANCE = 0.0004, np.radians(0.1)  # m and rad
FINAL_RANGE_M = 0.008  # the last of the way needs a frame from this near
OCCLUSION_RANGE_M = 0.015  # from this near, the plug may hide the landmarks
BORDER_PX = 25  # of the picture, where landmarks may go unfound
HEIGHT_MARGIN = 0.15  # a height estimated from afar is rough, so the goal is raised by this share of the distance
PLUG_BASELINE_M, PLUG_FRAMES = 0.002, 4  # travel between the frames that show the plug, and frames in a measurement
MIN_BRIGHTNESS = 25  # grey levels
# Until the socket has been seen empty, a plug may stand in it. The arm waits above that, and then only creeps.
OCCUPANT_HEIGHT_M, CREEP_SPEED_M_S = 0.06, 0.01
WAITING_RANGE_M, WAITING_FRAMES = 0.003, 8
MIN_LIKENESS, LIKE_FRAMES = 0.6, 2  # of its mouth to the demonstrated one

OCCUPIED = (
    "The socket is occupied, or something stands in its place. Take that away.",
    MotionCause.SOCKET_OCCUPIED,
)
NOT_IN_VIEW = (
    "The socket is missing, occupied or out of view. Put it under the camera, uncovered and facing as the plug does.",
    MotionCause.SOCKET_NOT_FOUND,
)
AMBIGUOUS = (
    "The socket cannot be told from identical ones. Put it where it was demonstrated, or all of them in view.",
    MotionCause.SOCKET_AMBIGUOUS,
)


class Retryable(Failed):
    """Another attempt may succeed."""


class NotSeen(Failed):
    """A view from higher up may find the socket, or find it empty."""


class Alignment(Activity):
    """Servos to `hover`, a point in the entering tool's frame, descending as it aligns.

    Each picture is paired with the pose that the arm had at the exposure, by the delay as it is estimated so far.
    """

    def __init__(self, detector: SocketDetector, hover: Array, seen: Observation) -> None:
        self._detector, self._hover = detector, Pose.from_translation(hover)
        self._trajectory = Trajectory(seen.arm.base_from_tool, straight=False)
        self._began = self._processed_at = self._tracked_at = seen.arm.time
        self._filter: SocketFilter | None = None
        self._outliers = 0
        self._plug_sum, self._plug_frames, self._plug_from = np.zeros(()), 0, np.full(3, np.inf)
        self._problem: Failed | None = None
        self._holding_still, self._close = True, False
        self._seen_empty = self._waited = 0  # frames
        self._image: Image | None = None
        self.tool_from_plug = None if detector.plug else Pose.identity()  # unless it is seen, it sits as it was shown
        self.base_from_entry = detector.parameters.base_from_entry  # the tool's, as the plug enters
        self.line_of_sight = np.array([0.0, 0, 1])  # to the socket when it was last seen, in that frame, for a z of 1

    def step(self, seen: Observation) -> Command | None:
        now, frame_result = seen.arm.time, seen.frame_result
        ours = frame_result if frame_result and frame_result.analysis is self._detector else None
        if ours and seen.pose_before and ours.frame.time > self._processed_at:
            self._processed_at = ours.frame.time
            if now - ours.frame.time <= MAX_FRAME_AGE_S:
                self._process(ours, seen.pose_before)
        if now - self._tracked_at > FRAME_TIMEOUT_S:
            recent = self._problem if now - self._processed_at < FRAME_TIMEOUT_S / 2 else None
            raise recent or Failed(
                "The wrist camera's pictures are late or missing. Check its cable.", MotionCause.NO_FRAME
            )
        if now - self._began > SERVO_TIMEOUT_S:
            raise Failed(
                "The plug did not settle over the socket. Check that the socket is fixed and well lit.",
                MotionCause.SERVO_TIMEOUT,
            )
        if now - self._tracked_at > MAX_FRAME_AGE_S and not self._holding_still:
            self._trajectory.brake()
            self._holding_still = True
        if self._close and not self._holding_still and seen.arm.base_from_tool.near(self._goal, GOAL_TOLERANCE):
            if self.tool_from_plug is None:
                raise Retryable(
                    "The plug does not look as it was shown. Check that it is the right one, and held straight.",
                    MotionCause.WRONG_PLUG,
                )
            return None
        return Command(self._trajectory.advance())

    @property
    def _goal(self) -> Pose:
        return self.base_from_entry @ self._hover

    @property
    def delay(self) -> float:
        """Of the camera, beyond what its stamps allow for."""
        return self._filter.delay if self._filter else 0.0

    def slip_test(self) -> Callable[[Image], bool] | None:
        """Once it has ended: whether a later picture shows that the plug has slipped. None if no picture could."""
        exposed, image = self._detector.exposed, self._image
        if exposed and image is not None and self.tool_from_plug:
            return partial(exposed.have_moved, self.tool_from_plug, image)
        return None

    def _process(self, frame_result: FrameResult, pose_before: Callable[[float], Pose]) -> None:
        def eye_before(seconds: float) -> Pose:
            return self._detector.calibrated.base_from_camera(pose_before(seconds))

        if self.delay > MAX_DELAY_S:
            raise Failed(
                f"The camera's pictures are {1000 * self.delay:.0f} ms older than their stamps say. Give it a USB 3 "
                "port of its own, and shorten its exposure.",
                DeviceCause.CAMERA_LATE,
            )
        base_from_tool, eye = pose_before(self.delay), eye_before(self.delay)
        self._problem, self._image = None, frame_result.frame.image
        if frame_result.frame.image[::8, ::8].mean() < MIN_BRIGHTNESS:
            self._problem = Failed(
                "The wrist camera is covered, or the light is off. It sees only darkness.", MotionCause.CAMERA_COVERED
            )
            return
        distance = (self._goal.inverse() @ base_from_tool).distance
        occluded = self._occluded(eye, distance)
        if frame_result.result and self._update_filter(frame_result, eye_before, occluded):
            self._measure_plug(frame_result.result.plug, base_from_tool)
            self._seen_from(eye)
            self._look_into_socket(frame_result.frame.image, eye)
        elif not occluded:
            heights = self._height_map(frame_result, eye, self._detector.parameters.base_from_entry)
            obstructed = heights and heights.has_obstacle(MAX_OFFSET_M)
            self._problem = self._problem or NotSeen(*(OCCUPIED if obstructed else NOT_IN_VIEW))
            return
        if self._filter and self._filter.updates == UPDATES_TO_MOVE:
            # A plug in the socket can leave its landmarks in view, and the arm could not stop in time on touching it.
            heights = self._height_map(frame_result, eye, self._filter.base_from_socket)
            if heights and (occupied := heights.occupied(self._detector.calibrated.tool_from_camera)) is not False:
                raise Failed(*OCCUPIED) if occupied else NotSeen(*OCCUPIED)
        if self._filter and self._filter.updates >= UPDATES_TO_MOVE:
            self.base_from_entry = self._filter.base_from_socket @ (self.tool_from_plug or Pose.identity()).inverse()
            self._aim(base_from_tool, distance)
            self._tracked_at, self._holding_still = frame_result.frame.time, False
            self._close = distance < FINAL_RANGE_M and self._filter.updates >= UPDATES_TO_COAST

    def _aim(self, base_from_tool: Pose, distance: float) -> None:
        goal, empty = self._goal, self._seen_empty >= LIKE_FRAMES
        if empty or self._waited >= WAITING_FRAMES:
            goal = Pose.from_translation((0, 0, HEIGHT_MARGIN * max(distance - FINAL_RANGE_M, 0))) @ goal
            self._trajectory.limit_speed(MAX_SPEED_M_S if empty else CREEP_SPEED_M_S)
        else:
            goal = goal @ Pose.from_translation((0, 0, -OCCUPANT_HEIGHT_M))
            self._waited += (goal.inverse() @ base_from_tool).distance < WAITING_RANGE_M
        self._trajectory.aim(goal)

    def _look_into_socket(self, image: Image, eye: Pose) -> None:
        if self._filter and self._seen_empty < LIKE_FRAMES:
            self._seen_empty = (self._seen_empty + 1) * self._looks_empty(self._filter, image, eye)

    def _looks_empty(self, estimate: SocketFilter, image: Image, eye: Pose) -> bool:
        detector, shift = self._detector, (estimate.pixels - estimate.predicted(eye)).mean(axis=0)
        socket = eye.inverse() @ estimate.base_from_socket
        return likeness(detector.mouth, image, detector.calibrated.camera, socket, shift) > MIN_LIKENESS

    def _occluded(self, eye: Pose, distance: float) -> bool:
        """Whether the socket is known well, and there is a good reason not to see it."""
        if not self._filter or self._filter.updates < UPDATES_TO_COAST:
            return False
        pixels, size = self._filter.predicted(eye), np.array(self._detector.calibrated.camera.size)
        return bool(distance < OCCLUSION_RANGE_M or np.any((pixels < BORDER_PX) | (pixels > size - BORDER_PX)))

    def _update_filter(self, frame_result: FrameResult, eye_before: Callable[[float], Pose], occluded: bool) -> bool:
        detector, time, eye = self._detector, frame_result.frame.time, eye_before(self.delay)
        taught, estimates = detector.parameters.base_from_entry, []
        candidates = [
            found.pixels for found in frame_result.result.sockets if len(found.pixels) == len(detector.landmarks)
        ]
        if self._filter and any(self._filter.update(pixels, eye_before, time) for pixels in candidates):
            self._outliers = 0
            return self._acceptable(self._filter)
        self._outliers += not occluded
        if self._filter and self._filter.updates >= UPDATES_TO_MOVE and self._outliers < MAX_OUTLIERS:
            return False
        heights = self._height_map(frame_result, eye, taught)
        for pixels in candidates:
            if heights and heights.height_round(pixels[0]) < -HEIGHT_TOLERANCE_M:
                continue  # a washer on the table can look much like a hole
            if estimate := SocketFilter.initialised(
                detector.landmarks, detector.calibrated.camera, taught, pixels, eye
            ):
                estimate.delay = self.delay
                if self._acceptable(estimate, estimate.update(pixels, eye_before, time)):
                    estimates.append(estimate)
        if len(estimates) > 1 and len(detector.landmarks) == 1 and not detector.parameters.neighbours:
            # Without depth, only its mouth tells a round hole from a washer.
            image = frame_result.frame.image
            estimates = [estimate for estimate in estimates if self._looks_empty(estimate, image, eye)] or estimates
        if not estimates:
            return False
        moves = [taught.inverse() @ estimate.base_from_socket for estimate in estimates]
        positions, yaws = (
            np.array([move.translation[:2] for move in moves]),
            np.array([move.rotvec[2] for move in moves]),
        )
        if (index := identify(positions, yaws, np.reshape(detector.parameters.neighbours, (-1, 2)))) is None:
            self._problem = NotSeen(*AMBIGUOUS)
            return False
        self._filter, self._outliers, self._close = estimates[index], 0, False
        self._seen_empty = self._waited = 0
        return True

    def _acceptable(self, estimate: SocketFilter, fits: bool = True) -> bool:
        moved = self._detector.parameters.base_from_entry.inverse() @ estimate.base_from_socket
        if moved.angle > MAX_YAW_RAD:
            self._problem = Failed(
                f"The socket is turned by {np.degrees(moved.angle):.0f}°. Turn it to match the plug.",
                MotionCause.SOCKET_MISPLACED,
            )
        elif not fits or abs(moved.translation[2]) > HEIGHT_TOLERANCE_M:
            self._problem = Failed(
                "What the camera sees is not this job's socket at its height. Check the fixture.",
                MotionCause.SOCKET_MISPLACED,
            )
        elif moved.distance > MAX_OFFSET_M:
            self._problem = Failed(
                "The socket is too far from where it was shown. Bring it nearer.", MotionCause.SOCKET_MISPLACED
            )
        else:
            return True
        return False

    def _measure_plug(self, strength: Array | None, base_from_tool: Pose) -> None:
        """Only frames from different positions count, so that nothing behind the plug stays still in their mean."""
        position, plug = base_from_tool.translation, self._detector.plug
        if plug and strength is not None and np.linalg.norm(position - self._plug_from) > PLUG_BASELINE_M:
            self._plug_sum, self._plug_frames, self._plug_from = (
                self._plug_sum + strength,
                self._plug_frames + 1,
                position,
            )
            if self._plug_frames % PLUG_FRAMES == 0:
                self.tool_from_plug = plug.locate((self._plug_sum / self._plug_frames).astype(np.float32))

    def _seen_from(self, eye: Pose) -> None:
        direction = self._detector.landmarks.mean(axis=0) - self.base_from_entry.inverse().apply(eye.translation)
        self.line_of_sight = direction / direction[2]

    def _height_map(self, frame_result: FrameResult, eye: Pose, base_from_socket: Pose) -> HeightMap | None:
        detector, depth = self._detector, frame_result.frame.depth
        return (
            None
            if depth is None
            else HeightMap(depth, detector.calibrated.camera, eye, base_from_socket, detector.landmarks)
        )
