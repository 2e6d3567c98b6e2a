"""Of several things that the pose engine calls found, a look takes the one that can be the part."""

import numpy as np

from core.geometry import Pose
from core.imaging import Frame
from core.motion.handling import GlobalSearch
from core.pose import PoseEstimate, PoseState
from core.sim import CELLS
from tests.pick.stand_ins import NUT, pieces

FRAME = Frame(np.zeros((8, 8, 3), np.uint8), 0.0)


def found(place, coverage):
    pose = CELLS["aubo"].calibrated.mount_from_camera.inverse() @ Pose.from_translation(place)
    pixels = CELLS["aubo"].calibrated.camera.project(pose.apply(pieces()[NUT].frame.box.corners))
    return PoseEstimate("", PoseState.FOUND, pose, coverage=coverage, patches=pixels)


def look(nuts, without_slack=()):
    def find(frame, search):
        seen = nuts if search.prior.distance_slack_m else without_slack
        possible = search.prior.admits or (lambda pose: True)
        return [each for each in seen if possible(each.camera_from_part)] or [PoseEstimate("", PoseState.LOST)]

    return GlobalSearch(
        find,
        NUT,
        pieces()[NUT],
        CELLS["aubo"].calibrated.camera,
        CELLS["aubo"].calibrated.mount_from_camera,
        0.0,
    )(FRAME).estimate


def test_one_on_the_table_comes_before_one_in_the_air():
    standing = found((0.5, -0.1, 0.002), 0.7)
    assert look([found((0.5, 0.1, 0.1), 0.9), standing]) is standing


def test_off_the_table_it_must_be_found_with_no_slack():
    raised = found((0.5, 0.1, 0.05), 0.8)
    assert look([raised]).state == PoseState.LOST
    assert look([raised], [raised]) is raised


def test_a_fit_under_the_table_is_passed_over():
    sunk, raised = found((0.5, 0.1, -0.03), 0.9), found((0.5, -0.1, 0.05), 0.7)
    assert look([sunk], [sunk]).state == PoseState.LOST
    assert look([], [sunk, raised]) is raised
