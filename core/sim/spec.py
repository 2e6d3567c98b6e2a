"""A simulated cell, as a file in resources/cells describes it. Metres and radians, in the base's frame."""

from __future__ import annotations

from functools import cache
from pathlib import Path
from typing import Literal

import numpy as np
from pydantic import Field

from core.arrays import Array
from core.calibration import Mount
from core.calibration.boards import CharucoBoard
from core.devices import Abilities, DataFile, Tool
from core.geometry import Intrinsics, Pose
from core.geometry.codec import JsonArray, JsonBox, JsonPose
from core.motion import CalibratedCell, TaughtLayout, pointing_down
from resources import RESOURCES

SIGNALS = 16  # every simulated cell has an I/O module


class ViewSpec(DataFile):
    size: tuple[int, int]
    focal_px: float
    pose: JsonPose  # mount_from_camera

    @property
    def lens(self) -> Intrinsics:
        return Intrinsics.pinhole(self.size, self.focal_px)


class CameraSpec(ViewSpec):
    mount: Mount
    renderer: Literal["opengl", "studio"]  # the first draws MuJoCo's scene, with depth; the second solids, with shadows


class BoardSpec(DataFile):
    pattern: CharucoBoard
    samples: tuple[str, ...]  # the parts that can be laid on it, to be taught
    centre: JsonArray | None = None  # where it lies. With none, a hand presents it to the camera.
    on_tool: JsonPose | None = None  # tool_from_board, when the arm carries it for a fixed camera
    parts: dict[str, str] = Field(default_factory=dict)  # the shape of each that can lie on it, by its name
    arrangements: dict[str, dict[str, JsonArray]] = Field(default_factory=dict)  # x, y and yaw about its centre

    @property
    def size(self) -> Array:
        return np.array([*self.pattern.squares, 0]) * self.pattern.square_mm / 1000

    @property
    def base_from_board(self) -> Pose:
        assert self.centre is not None, "it lies in the cell"
        return pointing_down(self.centre) @ Pose.from_translation(-self.size / 2)


class FixtureSpec(DataFile):
    """It holds the socket of one pair of resources/connectors at a time."""

    connector: str  # at first
    position: JsonArray  # of the socket's face, until it is moved
    yaw_deg: float
    size: JsonArray  # of the block under the socket, in x and y
    flange: JsonArray  # a corner of the largest socket, all of which must be in view at a start
    occluders: JsonArray  # a finger's corner and the plug's lip, in the tool's frame

    @property
    def base_from_socket(self) -> Pose:
        return pointing_down(self.position, np.radians(self.yaw_deg))


class PartSpec(DataFile):
    """Where a part may stand. Its position and yaw are drawn for each layout."""

    area: JsonArray  # the least and the most x and y
    loose: bool = False  # it can be lifted, and falls
    round: bool = False  # only within the disc in that area
    in_view: bool = False  # of the fixed camera
    clearance_m: float = 0.0  # from the obstacles
    spacing_m: float = 0.0  # from the other parts


class AssemblySpec(DataFile):
    """A part is seated once it is let go, and rests that far down another and that near its axis."""

    part: str
    onto: str
    radius_m: float
    seated_depth_m: float


class TableSpec(DataFile):
    centre: JsonArray
    obstacles: tuple[JsonBox, ...] = ()
    parts: dict[str, PartSpec]  # by their shapes
    assembly: AssemblySpec | None = None

    @property
    def base_from_table(self) -> Pose:
        """As taught. Its z points down, as a board's does."""
        return Pose.from_rotvec((np.pi, 0, 0), self.centre)


class CellSpec(DataFile):
    name: str = ""  # that of its file, and of the MuJoCo scene beside it
    title: str
    arm_name: str  # these two name it in the catalog
    camera_name: str
    robot: str  # of resources/robots
    tool: str  # of resources/tools
    end_effector: JsonPose | None = None  # the frame that the arm reports, in its flange's
    demo: str  # the job that it comes with
    camera: CameraSpec
    overview: ViewSpec
    layout: TaughtLayout
    board: BoardSpec
    fixture: FixtureSpec | None = None
    table: TableSpec | None = None

    @property
    def abilities(self) -> Abilities:
        return _abilities(self.robot, self.tool, self.end_effector)

    @property
    def calibrated(self) -> CalibratedCell:
        """What a technician would have taught and calibrated."""
        layout, camera = self.layout.layout(self.abilities), self.camera
        assert layout, self.layout.conflict or self.layout.missing
        return CalibratedCell(**vars(layout), camera=camera.lens, mount=camera.mount, mount_from_camera=camera.pose)

    @property
    def model_files(self) -> tuple[Path, Path, Path]:
        """MuJoCo's scene, robot and tool."""
        folders = {"cells": self.name, "robots": self.robot, "tools": self.tool}
        scene, robot, tool = (RESOURCES / folder / f"{name}.xml" for folder, name in folders.items())
        return scene, robot, tool


@cache
def _abilities(robot: str, tool: str, end_effector: Pose | None) -> Abilities:
    added = {"signals": SIGNALS, "tool": Tool.load(RESOURCES / "tools" / f"{tool}.toml").on_arm(end_effector)}
    return Abilities.load(RESOURCES / "robots" / f"{robot}.toml").model_copy(update=added)


CELLS = {
    path.stem: CellSpec.load(path).model_copy(update={"name": path.stem})
    for path in sorted((RESOURCES / "cells").glob("*.toml"))
}
DEFAULT_CELL = CELLS["panda"]
