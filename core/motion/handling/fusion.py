"""Where the parts are, from every look of one cycle together.

One picture fixes a small part well across the line of sight and poorly along it, and the hand-eye calibration is a few
millimetres out at the table. So the error of the calibration is an unknown too, solved for with the parts' poses:

    a look       part = seen + e_shift + e_turn x (seen - eye), to within the look's noise
    on a table   its foot is at the table's height and level, to within `STANDING`
    on the tool  it sits where it was grasped, to within `HELD`; the arm says where the tool is at each look

Looks at the held part tell the calibration's error near them, which then leaves the parts nearby as well. All the
errors are small, so this is one linear least-squares problem in a shift and a turn for each unknown.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from core.arrays import Array
from core.geometry import Pose
from core.motion.workpiece import Workpiece

# Standard deviations: a shift in metres and a turn in radians, each along or about three axes.
CALIBRATION = np.array([0.001] * 3 + [np.radians(0.3)] * 3)
HELD = np.array([0.003, 0.003, 0.0005, np.radians(0.4), np.radians(0.4), np.radians(6)])  # in the tool's axes
STANDING = 0.0015, np.radians(0.3)  # height and lean
ACROSS, ALONG = 0.0002, 0.0006  # the least noise of a look, as shares of its distance
MIN_TURN = np.radians(0.4)
DOUBTFUL, MAX_MISFIT = 2.0, 5.0  # standard deviations
REWEIGHTINGS = 5


@dataclass(frozen=True, eq=False)
class PoseMeasurement:
    base_from_part: Pose  # by the calibration as it is
    base_from_camera: Pose
    base_from_tool: Pose
    translation_bound: float  # as a `Sighting` has them
    rotation_bound: float


@dataclass(frozen=True, eq=False)
class Lying:
    piece: Workpiece
    look: PoseMeasurement


@dataclass(frozen=True, eq=False)
class Held:
    piece: Workpiece
    tool_from_part: Pose  # as it was grasped
    looks: tuple[PoseMeasurement, ...] = ()


@dataclass(frozen=True, eq=False)
class Estimate:
    base_from_parts: list[Pose]  # of the lying ones
    tool_from_part: Pose | None
    camera_error: Pose  # from the true camera's frame to the calibrated one's
    agreeing: int  # of the looks at the held part

    def corrected(self, look: PoseMeasurement) -> Pose:
        camera = look.base_from_camera
        return camera @ self.camera_error @ camera.inverse() @ look.base_from_part


def estimate(lying: list[Lying], held: Held | None, table: float) -> Estimate:
    size = 6 * (len(lying) + 2)  # the camera's error, the held part, then each lying one
    rows = [_rows(size, {0: np.diag(1 / CALIBRATION)}), _rows(size, {1: np.diag(1 / HELD)})]
    for number, each in enumerate(lying, 2):
        rows.append(_look_rows(size, number, each.piece, each.look, each.look.base_from_part, np.eye(3)))
        if each.piece.stands_on(each.look.base_from_part, table):
            height, levelling = each.piece.stance(each.look.base_from_part)
            weights = 1 / np.array([STANDING[0], STANDING[1], STANDING[1]])
            wanted = np.array([table - height, *levelling[:2]])
            rows.append(_rows(size, {number: weights[:, None] * np.eye(6)[2:5]}, weights * wanted))
    in_hand = []
    for look in held.looks if held else ():
        assert held
        expected = look.base_from_tool @ held.tool_from_part
        in_hand.append(_look_rows(size, 1, held.piece, look, expected, look.base_from_tool.rotation))

    misfits = np.zeros(len(in_hand))
    for _ in range(REWEIGHTINGS):  # so that one poor look at the held part does not pull the rest
        trust = 1 / np.hypot(1, misfits / DOUBTFUL)
        system = np.vstack(rows + [share * block for share, block in zip(trust, in_hand, strict=True)])
        solution = np.linalg.lstsq(system[:, :-1], system[:, -1])[0]
        misfits = np.array([np.abs(block[:, :-1] @ solution - block[:, -1]).max() for block in in_hand])
    camera, grasp, *parts = solution.reshape(-1, 6)
    return Estimate(
        [_nudged(each.piece, each.look.base_from_part, step) for each, step in zip(lying, parts, strict=True)],
        _nudged(held.piece, held.tool_from_part, grasp) if held else None,
        Pose.from_rotvec(camera[3:], camera[:3]),
        int(np.count_nonzero(misfits < MAX_MISFIT)),
    )


def _look_rows(size: int, unknown: int, piece: Workpiece, look: PoseMeasurement, expected: Pose, axes: Array) -> Array:
    """What a look says of the step from `expected`, which is a shift of the part's middle and a turn in `axes`."""
    seen, camera, middle = piece.nearest(look.base_from_part, expected), look.base_from_camera, piece.frame.box.centre
    line_of_sight = seen.apply(middle) - camera.translation
    distance = float(np.linalg.norm(line_of_sight))
    along = np.outer(line_of_sight, line_of_sight) / distance**2
    weights = np.eye(6) / max(look.rotation_bound / 2, MIN_TURN)
    weights[:3, :3] = along / max(look.translation_bound / 2, ALONG * distance) + (np.eye(3) - along) / (
        ACROSS * distance
    )
    by_camera = np.kron(np.eye(2), camera.rotation)
    by_camera[:3, 3:] = np.cross(camera.rotation.T, line_of_sight).T
    gap = np.concatenate([seen.apply(middle) - expected.apply(middle), (seen @ expected.inverse()).rotvec])
    return _rows(size, {0: -weights @ by_camera, unknown: weights @ np.kron(np.eye(2), axes)}, weights @ gap)


def _rows(size: int, blocks: dict[int, Array], wanted: Array | float = 0.0) -> Array:
    """Equations in all the unknowns, with what they should equal as a last column."""
    rows = np.zeros((len(next(iter(blocks.values()))), size + 1))
    for unknown, block in blocks.items():
        rows[:, 6 * unknown : 6 * unknown + 6] = block
    rows[:, -1] = wanted
    return rows


def _nudged(piece: Workpiece, pose: Pose, step: Array) -> Pose:
    middle = pose.apply(piece.frame.box.centre)
    return Pose.from_rotvec(step[3:], middle + step[:3]) @ Pose.from_translation(-middle) @ pose
