"""One tick of control: read, step, command."""

from __future__ import annotations

from bisect import bisect_left
from collections import deque

from core.devices import Drive, Gripper, Guard, RobotState
from core.errors import PegwrightError
from core.geometry import Pose
from core.motion.activity import Activity, Command, FrameResult, Observation

HISTORY_TICKS = 500


class ControlLoop:
    def __init__(self, robot: Guard, gripper: Gripper) -> None:
        self._robot, self._gripper = robot, gripper
        self._states: deque[RobotState] = deque([robot.state()], HISTORY_TICKS)
        self._grip: bool | None = None
        self._sent: tuple[Activity, Command] | None = None
        self.moving = False  # whether the last tick commanded a move

    @property
    def state(self) -> RobotState:
        return self._states[-1]

    def tick(self, activity: Activity | None, frame_result: FrameResult | None) -> bool:
        """Whether the activity goes on. Raises `Stopped` or `Failed`, and the arm then holds."""
        robot, state = self._robot, self._robot.state()
        self._states.append(state)
        holding, self.moving = self._gripper.holding(), False
        robot.load = (robot.load or robot.tool.grip_volume) if holding else None
        if activity is None:
            self._grip = self._sent = None
            return False
        if state.fault:
            raise state.fault
        command: Command | None
        if state.drive is Drive.STARTING and self._sent and self._sent[0] is activity:
            command = self._sent[1]  # the move waits for the arm, which would otherwise have to catch up
        else:
            before = (lambda seconds: self.pose_at(frame_result.frame.time - seconds)) if frame_result else None
            seen = Observation(state, holding, frame_result, robot.abilities.yields, robot.bodies, before)
            try:
                command = activity.step(seen)
            except PegwrightError:
                robot.hold()
                raise
        self._sent = (activity, command) if command and not command.rest else None
        if command:
            robot.load, robot.in_free_space = command.load or robot.load, command.free_space
            self._send(command, state.valid_until)
            self.moving = not command.rest
        return command is not None

    def pose_at(self, time: float) -> Pose:
        """`base_from_tool` at a recent time, such as a frame's exposure. From any thread."""
        states = self._states.copy()
        index = min(bisect_left(states, time, key=lambda state: state.time), len(states) - 1)
        before, after = states[max(index - 1, 0)], states[index]
        if not before.time < time < after.time:
            return after.base_from_tool
        return before.base_from_tool.towards(after.base_from_tool, (time - before.time) / (after.time - before.time))

    def _send(self, command: Command, expires: float) -> None:
        if command.by_hand:
            self._robot.hand_guide(expires)
        elif not command.rest:
            self._robot.command(command.base_from_tool, command.stiffness, expires, command.wrench)
        if command.grip is not None and command.grip != self._grip and not self._robot.latch:
            (self._gripper.grip if command.grip else self._gripper.release)()
        self._grip = command.grip
