"""What the arm does for hand-eye and for the checks, and what comes of it."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from app.usecases.calibrate import NO_LOOSE_CODES, layouts
from app.usecases.cell_setup import Setup
from core.assembly.activity import Analysis, Sight
from core.assembly.places import Places
from core.assembly.viewpoints import NOD, Spread, nods, viewpoints
from core.assembly.visits import Visits
from core.calibration.boards import Board, Chessboard, LooseBoard
from core.calibration.hand_eye import Sample, calibrate_hand_eye
from core.calibration.judgement import Judgement
from core.calibration.markers import find_markers
from core.calibration.mount import Mount
from core.calibration.placing import Placing, placings
from core.calibration.robot_checks import bump
from core.calibration.version import BUMP
from core.calibration.views import Markers
from core.devices.protocols import Frame
from core.errors import BadInput
from core.geometry import Intrinsics, Pose

HAND_EYE_POSES, BUMP_POSES = Spread(30, roll=np.radians(25), further=0.3, aside=0.8), Spread(8)
LENS_POSES = Spread(20, tilt=np.radians(28), roll=np.radians(15), aside=0.45)
CHESSBOARD_ASIDE = 0.3  # all of it must stay in sight
ROUGH_ENOUGH = 0.1  # of the board's distance: the most doubt of the camera's place that still keeps the board in sight
NO_BOARD_IN_SIGHT = "The camera does not see the board. Jog until it is in the middle of the picture."


@dataclass(frozen=True, eq=False)
class BoardSeen:
    markers: Markers | None
    placings: list[Placing]  # none without a lens
    unseen: str = NO_BOARD_IN_SIGHT  # what to say if there are none

    @property
    def target(self) -> Pose:
        """In the camera's frame: the board's axes, at the middle of what shows of it."""
        if not self.placings:
            raise BadInput(self.unseen)
        return self.placings[0].camera_from_board @ Pose.from_translation(self.placings[0].centre)


@dataclass(frozen=True, eq=False)
class Outcome:
    """Of a check, for its report."""

    kind: str
    judgement: Judgement
    details: dict[str, Any]


class BoardLook:
    """An `Analysis`. It tries a ChArUco board's other layout whenever the one in use shows nothing."""

    def __init__(self, board: Board, camera: Intrinsics | None) -> None:
        self._layouts, self._camera = layouts(board), camera

    def __call__(self, frame: Frame) -> BoardSeen:
        board, camera = self._layouts[0], self._camera
        if isinstance(board, LooseBoard):
            return BoardSeen(None, [], NO_LOOSE_CODES)
        if not (markers := find_markers(frame.image, board)):
            self._layouts.reverse()
        return BoardSeen(markers, placings(markers, camera, board) if markers and camera else [])


def why_not_seen(seen: BoardSeen | None) -> str:
    return NO_BOARD_IN_SIGHT if seen is None else "" if seen.placings else seen.unseen


def hand_eye_poses(board: Board) -> Spread:
    """The further the board wanders, the better its places tell the camera's aim."""
    return replace(HAND_EYE_POSES, aside=CHESSBOARD_ASIDE) if isinstance(board, Chessboard) else HAND_EYE_POSES


def nodding(setup: Setup, start: Pose, look: Analysis) -> Visits:
    return Visits(_places(setup), start, nods(start), look)


def going_round(setup: Setup, hand_eye: Pose, start: Pose, target: Pose, spread: Spread, look: Analysis) -> Visits:
    """Round a target in the camera's frame. `hand_eye` need only be rough."""
    places, mount, lens = _places(setup), setup.mount, setup.calibration.camera
    assert lens, "It has placed the target"
    if mount is Mount.WRIST:
        hand_eye = setup.calibration.flange_from_tool.inverse() @ hand_eye
    return Visits(places, start, viewpoints(places, start, mount, hand_eye, target, spread, lens), look)


def sample_of(name: str, sight: Sight, setup: Setup) -> Sample | None:
    """None unless a `BoardLook` placed the board in it."""
    if not (sight.base_from_tool and sight.result.placings):
        return None
    return Sample(name, sight.base_from_tool @ setup.calibration.flange_from_tool.inverse(), sight.result.placings)


def samples_of(sights: Iterable[Sight], setup: Setup) -> list[Sample]:
    return [sample for n, sight in enumerate(sights, 1) if (sample := sample_of(f"pose {n}", sight, setup))]


def rough_hand_eye(nodded: Visits, setup: Setup) -> Pose:
    """Good enough to plan larger moves with, or refused."""
    try:
        solved = calibrate_hand_eye(samples_of(nodded.sights, setup), setup.mount)
    except BadInput:
        raise BadInput(
            "The board did not stay in sight, or did not move in the picture. Start with it in the middle, and with "
            f"room round it. For a {setup.mount} camera it must be fixed to the arm's {setup.mount.carrier}."
        ) from None
    doubt, worst_turn = (
        np.sqrt(solved.fit.covariance.diagonal()[3:].sum()),
        max(turn for _, turn in solved.misses.values()),
    )
    if doubt > ROUGH_ENOUGH * solved.distance or np.radians(worst_turn) > NOD / 2:
        raise BadInput(
            f"The board does not move in the picture as it should for a {setup.mount} camera. Check the mount that is "
            "chosen under Devices, the board's size, and that neither camera nor board can slip."
        )
    return solved.stand_from_camera


def bump_outcome(visits: Visits, setup: Setup) -> Outcome:
    assert setup.calibration.hand_eye
    quick = calibrate_hand_eye(samples_of(visits.sights, setup), setup.mount)
    return Outcome(BUMP, bump(setup.calibration.hand_eye, quick), {})


def _places(setup: Setup) -> Places:
    if setup.places is None:
        raise BadInput(setup.why_not(Visits.needs))
    return setup.places
