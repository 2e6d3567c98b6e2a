"""The parts by their drawings, and a finder that errs as the pose engine does, so that no test waits for teaching."""

from dataclasses import replace

import numpy as np

from core.geometry import Box, Pose
from core.imaging import Frame
from core.jobs import Program
from core.jobs.steps import Locate, MeasureInHand, Pick, Place
from core.motion.handling import Workpiece
from core.parts import PartFrame, Symmetry
from core.pose import PoseEstimate, PoseState
from core.rendering import ACROSS_FLATS, HEAD_HEIGHT, NUT_HEIGHT, SHANK_LENGTH
from core.rendering.sample_parts import SHANK_DIAMETER
from core.sim import CELLS, Cell, Disturbances

NUT, BOLT = 1, 2
STEPS = Locate(part=NUT), Locate(part=BOLT), Pick(part=NUT), MeasureInHand(part=NUT), Place(part=NUT, onto=BOLT)
OVER = Pose.from_rotvec((np.pi, 0, 0))


def drum(diameter, bottom, top):
    rings = [(share * diameter / 2, top) for share in (0.1, 0.4, 0.7)]
    rings += [(diameter / 2, z) for z in np.linspace(bottom, top, 8)]
    return np.array([(r * np.cos(turn), r * np.sin(turn), z) for r, z in rings for turn in np.arange(24) * np.pi / 12])


def piece(name, surface, folds=1, flips=False, **holds):
    box = Box.around(surface)
    symmetry = Symmetry(np.array([0, 0, -1.0]), OVER.apply(box.centre), folds, flips)
    return Workpiece(name, PartFrame(OVER, box, **holds), surface, symmetry if folds != 1 else None)


def pieces():
    top, head = Pose.from_translation((0, 0, NUT_HEIGHT)) @ OVER, Pose.from_translation((0, 0, HEAD_HEIGHT))
    bolt = np.vstack([drum(ACROSS_FLATS, 0, HEAD_HEIGHT), drum(SHANK_DIAMETER, 0, HEAD_HEIGHT + SHANK_LENGTH)])
    return {
        NUT: piece("nut", drum(ACROSS_FLATS, 0, NUT_HEIGHT), 6, True, grasps={"top": top}),
        BOLT: piece("bolt", bolt, 6, seats={"head": head}),
    }


def seen_as(camera_from_part, piece, rng):
    """Any of its equal poses: out by 0.03 mm across the line of sight, 0.4 mm along it, and 0.2 degrees."""
    pose = camera_from_part @ piece.symmetries[rng.integers(len(piece.symmetries))]
    middle = pose.apply(piece.frame.box.centre)
    shift = rng.normal(0, 0.00003, 3) + rng.normal(0, 0.0004) * middle / np.linalg.norm(middle)
    error = Pose.from_rotvec(rng.normal(0, np.radians(0.2), 3), middle + shift) @ Pose.from_translation(-middle)
    return PoseEstimate(
        piece.name, PoseState.FOUND, error @ pose, translation_bound=0.001, rotation_bound=0.01, coverage=0.8
    )


class Bench:
    """The AUBO cell with its physics, its disturbances and its camera's timing, but with no drawing."""

    def __init__(self):
        self.cell = Cell(CELLS["aubo"])
        grain = np.random.default_rng(0).integers(0, 255, (64, 64, 3), np.uint8)
        self.cell.camera.draw = lambda time: Frame(grain, time)

    def reset(self, seed, steps=STEPS, layout=None, at_limits=False, **calibrated):
        self.rng = np.random.default_rng(seed)
        self.disturbances = Disturbances.draw(self.rng, at_limits=at_limits)
        self.cell.reset(self.rng, self.disturbances, layout=layout or {})
        self.program = Program(
            steps, replace(self.cell.calibrated, **calibrated), self.cell.robot.abilities, pieces(), self.find
        )
        self.program.check()

    def find(self, frame, search):
        piece = self.program.workpieces[search.part]
        base_from_part = self.cell.truth.base_from(piece.name) @ OVER
        if np.abs(base_from_part.translation).max() > 1:
            return [PoseEstimate.lost(piece.name)]
        base_from_camera = self.cell.calibrated.mount_from_camera @ self.disturbances.hand_eye
        return [seen_as(base_from_camera.inverse() @ base_from_part, piece, self.rng)]
