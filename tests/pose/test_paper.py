from dataclasses import replace

import numpy as np
import pytest

from app.services.parts.accuracy import add_s
from core.errors import BadInput
from core.geometry import Pose, add_error
from core.learning.yolo6d.cutouts import subject_of
from core.parts import ROUND, Symmetry
from core.pose import PaperChain, PoseState, paper_chain
from core.pose.detector import Detection
from core.pose.paper_chain import Sizes

SLIP = Pose.from_translation((0.001, -0.001, 0.012))
TWIST = Pose.from_rotvec((0.04, -0.03, 0.03))


@pytest.fixture
def guesses(block, monkeypatch):
    """What the detector will say, so that the rest of the chain is tested without a training."""
    said = []

    class Told:
        subject = subject_of(block.model)

        def __init__(self, onnx):
            pass

        def detect(self, image, camera):
            return [Detection(np.zeros((9, 2)), 0.9, 0, pose, ()) for pose in said]

    monkeypatch.setattr(paper_chain, "Detector", Told)
    return said


@pytest.mark.parametrize("sizes", [Sizes(), Sizes(48, 24)])
def test_the_chain_refines_a_rough_pose_at_any_roll_and_distance(bench, block, guesses, sizes):
    chain, errors = PaperChain("block", replace(block.model, detector=b"told"), bench.camera, sizes), []
    for pose in bench.poses(3, seed=1) + bench.poses(3, seed=2, distance=0.55):
        guesses[:] = [SLIP @ pose @ TWIST]
        estimate = chain.locate(bench.photo(pose, block.solid).image)
        assert estimate.state == PoseState.FOUND
        errors.append(block.error(estimate, pose))
    assert np.median(errors) < 0.015


def test_the_chain_does_not_call_an_empty_table_found(bench, block, guesses):
    chain, [pose] = PaperChain("block", replace(block.model, detector=b"told"), bench.camera), bench.poses(1, seed=3)
    image = bench.photo(pose).image
    assert chain.locate(image).state == PoseState.LOST
    guesses.append(pose)
    assert chain.locate(image).state == PoseState.UNCERTAIN
    assert chain.locate(image, start=Pose.from_translation((0, 0, -1))).state == PoseState.UNCERTAIN


def test_the_chain_needs_a_detector(bench, block):
    with pytest.raises(BadInput, match="pegwright train"):
        PaperChain("block", block.model, bench.camera)


def test_add_s_forgives_a_turn_that_changes_nothing_and_no_other_error(tin):
    symmetry, points = Symmetry(np.array([0, 0, 1.0]), np.array([0, 0, -0.04]), ROUND), tin.model.points
    true = Pose.from_rotvec((0.4, 0.2, 1), (0, 0, 0.5))
    turned = true @ symmetry.about_axis(1.234)
    assert add_error(turned, true, points) > 0.02
    assert add_s(turned, true, points, symmetry) < 1e-9
    assert add_s(Pose.from_translation((0, 0, 0.0002)) @ turned, true, points, symmetry) == pytest.approx(
        0.0002, rel=0.05
    )
