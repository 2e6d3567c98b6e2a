import numpy as np
import pytest

from core.geometry import Pose
from core.pose.depth import with_depth
from core.pose.patches.refinement import Fit


@pytest.mark.parametrize(("reading", "doubted"), [(0.3, False), (0.0, False), (0.33, True)])
def test_an_outline_is_judged_by_the_part_and_not_by_the_table_behind_it(reading, doubted):
    """A reading of 0 is a part too near for the camera, which still sees the table."""
    depth = np.full((100, 100), 0.4, np.float32)
    depth[30:70, 30:70] = reading
    pixels = np.column_stack([np.full(30, 69.6), np.arange(35, 65)])
    points = np.column_stack([(pixels - 50) / 1000, np.full(30, 0.3)])
    fit = Fit(Pose.identity(), 1e-8 * np.eye(6), points, np.ones(30, bool), 0.0)
    assert bool(with_depth(fit, pixels, depth, (0.0, 0.0, 0.3))[1]) == doubted
