"""What the technician decides about a part: its origin, its axes, its box, its named points, grasps and seats."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field

from core.arrays import Array
from core.geometry import Box, Pose


@dataclass(frozen=True, eq=False)
class PartFrame:
    board_from_part: Pose  # as the part lay when it was taught; z points up from the board
    box: Box  # in the part's frame
    points: Mapping[str, Array] = field(default_factory=dict)  # each (3,), in the part's frame
    grasps: Mapping[str, Pose] = field(default_factory=dict)  # part_from_tool; the tool comes along its own z
    seats: Mapping[str, Pose] = field(default_factory=dict)  # part_from_other, for another part that rests on it
