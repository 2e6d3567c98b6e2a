"""What an arm and its tool can do. The shipped ones are files in resources/robots and resources/tools."""

from __future__ import annotations

import tomllib
from math import inf
from pathlib import Path
from typing import Literal, Self

import numpy as np
from pydantic import BaseModel, ConfigDict

from core.arrays import Array
from core.devices.bodies import Body
from core.geometry import Box, Pose
from core.geometry.codec import JsonBox, JsonPose

RIM_POINTS = 16


class DataFile(BaseModel):
    """A TOML file, or a table in one."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    @classmethod
    def load(cls, path: Path) -> Self:
        return cls.model_validate(tomllib.loads(path.read_text(encoding="utf-8")))


class Links(DataFile):
    """The lengths of an arm with a shoulder, an elbow and a wrist, and the radii of capsules that hold its links."""

    shoulder_height_m: float
    upper_arm_m: float
    forearm_m: float
    side_offset_m: float = 0.0  # of the wrist from the arm's plane; with none, the forearm rolls
    wrist_link_m: float  # square to the tool's axis
    upper_arm_radius_m: float
    forearm_radius_m: float
    wrist_radius_m: float


class Reach(DataFile):
    """Where the planner may take the tool. The default sets no limit."""

    wrist_offset_m: float = 0.0  # behind the TCP
    min_radius_m: float = 0.0  # of the wrist, from the first joint's axis
    max_distance_m: float = inf  # of the wrist, from the base
    max_tilt_deg: float = 180.0  # of the tool, from straight down
    max_roll_deg: float = 180.0  # about the tool's axis from home, so that the last joint never winds up
    max_speed_m_s: float = inf  # at which the arm still keeps up with its commands
    links: Links | None = None  # with none, paths are checked for the tool alone


class Tool(DataFile):
    """In a frame of its own: z is the way that it points, and fingers close along x. The default fills no room."""

    holds_by: Literal["fingers", "suction"] = "fingers"
    boxes: tuple[JsonBox, ...] = ()  # that it fills, with the wrist
    tip: JsonBox | None = None  # its end, which occludes some of a held part
    round: bool = False  # its tip is the cylinder within that box, so its roll does not matter
    opening_m: float = 0.0  # between the fingers of those boxes
    mount: JsonPose | None = None  # its frame in the flange's, if it can be bolted on in one way only
    pose: JsonPose | None = None  # its frame in the TCP's. While that is not known, the two count as one.

    def on_arm(self, flange_from_frame: Pose | None) -> Tool:
        """For an arm that reports the pose of that frame, if it says which."""
        if not (self.mount and flange_from_frame):
            return self
        return self.model_copy(update={"pose": flange_from_frame.inverse() @ self.mount})

    def for_tcp(self, frame_from_tcp: Pose) -> Tool:
        """Calibrating a TCP does not move a tool whose place is known."""
        return self.model_copy(update={"pose": self.pose and frame_from_tcp.inverse() @ self.pose})

    @property
    def tcp_from_tool(self) -> Pose:
        return self.pose or Pose.identity()

    @property
    def bodies(self) -> list[Body]:
        return [Body(box, self.tcp_from_tool) for box in self.boxes]

    @property
    def grip_volume(self) -> Body | None:
        """What a held thing of unknown shape is taken to fill: the tip, and on to the TCP."""
        tcp = self.tcp_from_tool.inverse().translation
        return Body(Box.around(np.vstack([self.tip.corners, tcp])), self.tcp_from_tool) if self.tip else None

    @property
    def envelope(self) -> list[Body]:
        """For planning, which may not know whether it will hold something."""
        return [*self.bodies, *filter(None, [self.grip_volume])]

    @property
    def occluder(self) -> Array:
        """Points (n, 3) in the TCP's frame, whose convex hull is the tip."""
        if not (tip := self.tip):
            return np.empty((0, 3))
        if not self.round:
            return self.tcp_from_tool.apply(tip.corners)
        angles = 2 * np.pi * np.arange(RIM_POINTS) / RIM_POINTS
        rims = np.array([(np.cos(angle), np.sin(angle), end) for angle in angles for end in (1, -1)])
        return self.tcp_from_tool.apply(tip.centre + tip.size / 2 * rims)


class Abilities(DataFile):
    """Of an arm alone, or of an arm with its gripper, force sensor and I/O."""

    senses_force: bool = False  # it reports a wrench
    yields: bool = False  # it acts as a spring of the commanded stiffness
    hand_guiding: bool = False
    signals: int = 0  # how many digital inputs it has, and as many outputs
    reserved_outputs: tuple[int, ...] = ()  # that the gripper uses
    pendant: Literal["rotation-vector", "roll-pitch-yaw", "quaternion"] = "rotation-vector"  # how it writes a pose
    reach: Reach = Reach()
    tool: Tool = Tool()

    @property
    def force_control(self) -> bool:
        return self.senses_force and self.yields

    def why_no_signal(self, number: int, *, output: bool) -> str:
        if not 0 <= number < self.signals:
            available = f"only 0 to {self.signals - 1}" if self.signals else "none"
            return f"There is no digital line {number}: this cell has {available}."
        return f"Output {number} switches the gripper. Choose another." * (output and number in self.reserved_outputs)
