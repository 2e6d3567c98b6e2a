import numpy as np
import pytest

from core.pose.edges.missing_features import lacks_feature

ANGLES = np.linspace(0, 2 * np.pi, 200, endpoint=False)
CIRCLE = np.column_stack([np.cos(ANGLES), np.sin(ANGLES)])


@pytest.mark.parametrize("bore", [15, 60])
def test_a_washer_lacks_its_bore_only_if_all_of_the_rim_is_gone_and_nothing_can_hide_it(bore):
    pixels = np.vstack([100 * CIRCLE, bore * CIRCLE])
    outline, (x, y) = np.arange(400) < 200, pixels.T
    under_a_finger = (x > -bore - 5) & (np.abs(y) < bore + 5)
    assert lacks_feature(pixels, outline)
    assert lacks_feature(pixels, outline & (np.arange(400) > 1))
    assert not lacks_feature(pixels, np.ones(400, bool))
    assert not lacks_feature(pixels, outline | (x > 0))  # half of the rim is lit like the face round it
    assert not lacks_feature(pixels, ~under_a_finger)
