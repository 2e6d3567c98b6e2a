"""A board's stated size, against what measures lengths of its own."""

import numpy as np
import pytest

from core.calibration import Markers
from core.calibration.boards import require_size_fits_depth
from core.errors import BadInput
from core.geometry import Intrinsics, Pose

CAMERA = Intrinsics.pinhole((64, 48), 60)
POINTS = np.array([(x, y, 0) for x in np.linspace(-0.1, 0.1, 5) for y in np.linspace(-0.1, 0.1, 5)])
POSE = Pose.from_translation((0, 0, 0.4))
MARKERS = Markers(POINTS, CAMERA.project(POSE.apply(POINTS)), np.zeros((0, 4, 2)))


def depth_at(distance):
    """With noise of 1 %, and nothing known of its left third."""
    depth = distance * np.random.default_rng(0).normal(1, 0.01, (48, 64))
    depth[:, :21] = 0
    return depth


@pytest.mark.parametrize(("share", "said"), [(0.94, "94 %"), (10, "(99|100). %")])
def test_depth_refuses_a_print_that_is_shrunk_or_given_in_centimetres(share, said):
    require_size_fits_depth(MARKERS, POSE, depth_at(0.4 * 1.02))
    require_size_fits_depth(MARKERS, POSE, depth_at(0))
    with pytest.raises(BadInput, match=said):
        require_size_fits_depth(MARKERS, POSE, depth_at(0.4 * share))
