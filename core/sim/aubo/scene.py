"""The AUBO cell's layout: a fence down the middle of the table, the nut on one side and the bolt on the other."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from core.arrays import Array
from core.calibration import Mount
from core.calibration.boards import CharucoBoard
from core.geometry import Box, Intrinsics, Pose
from core.motion import TOOLS, CalibratedCell, pointing_down

MIDDLE = np.array([0.5, 0.0, 0.0])
BASE_FROM_TABLE = Pose.from_rotvec((np.pi, 0, 0), MIDDLE)  # as taught; its z points down, as a board's does
FENCE = Box(np.array([0.40, -0.055, 0.0]), np.array([0.57, -0.05, 0.09]))
BOLT_SPOT, BOLT_RANGE = np.array([0.48, 0.09]), 0.1
NUT_AREA = (0.38, -0.17), (0.58, -0.105)
HOUSING_AREA = (0.33, 0.02), (0.63, 0.2)
APART = 0.095  # of the housing and the bolt, between their middles

PAD_DIAMETER, TOOL_LENGTH = 0.032, 0.11
BOARD = CharucoBoard(type="charuco", squares=(11, 8), square_mm=20, marker_mm=15, dictionary="DICT_5X5_100")
BOARD_MIDDLE = np.array([0.11, 0.08, 0])
TOOL_FROM_BOARD = Pose.from_translation((-0.11, -0.21, -0.02))  # when it is carried: face up, away from the base

_AIM = MIDDLE + np.array([0, 0, 0.02])
_EYE = np.array([0.63, 0.06, 0.55])  # steeply over the bolt, so that an error of distance moves it little sideways
RIG = CalibratedCell(
    camera=Intrinsics.pinhole((1292, 964), 1600.0),  # the paper's, with its 6 mm lens
    mount=Mount.FIXED,
    mount_from_camera=Pose.looking_at(_EYE, _AIM, (1, 0, 0)),
    home=pointing_down((0.36, -0.3, 0.14)),  # out of the picture
    table=0.0,
    workspace=Box(np.array([0.25, -0.4, 0.005]), np.array([0.68, 0.35, 0.3])),
    keep_out=(Box(FENCE.low - 0.005, FENCE.high + 0.005),),
    tool=TOOLS["suction"],
    teaching_spot=_AIM,
    viewing_distance=0.55,
    socket_spot=np.array([*BOLT_SPOT, 0.045]),
    free_height=0.05,
    crossing_height=0.06,
)


@dataclass(frozen=True, eq=False)
class Layout:
    """`table_from_part` for each part's foot."""

    nut: Pose
    bolt: Pose
    housing: Pose

    @staticmethod
    def draw(rng: Generator) -> Layout:
        nut = rng.uniform(*NUT_AREA)
        while True:
            bolt, housing = BOLT_SPOT + rng.uniform(-BOLT_RANGE, BOLT_RANGE, 2), rng.uniform(*HOUSING_AREA)
            in_range = np.linalg.norm(bolt - BOLT_SPOT) <= BOLT_RANGE and bolt[1] >= FENCE.high[1] + 0.05
            if in_range and _in_view(bolt) and np.linalg.norm(housing - bolt) >= APART:
                return Layout(*(lying_at(place, rng.uniform(-np.pi, np.pi)) for place in (nut, bolt, housing)))


def lying_at(place: Array, yaw: float) -> Pose:
    """`table_from_part` for a place (2,) in the base's frame."""
    return Pose.from_rotvec((0, 0, yaw), BASE_FROM_TABLE.inverse().apply([*place, 0]))


def _in_view(place: Array) -> bool:
    corners = Box(np.array([*place - 0.025, 0]), np.array([*place + 0.025, 0.05])).corners
    pixels = RIG.camera.project(RIG.mount_from_camera.inverse().apply(corners))
    return bool(np.all((pixels >= 0) & (pixels < RIG.camera.size)))
