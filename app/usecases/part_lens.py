"""Which lens calibration a part's further photos are stored with."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from scipy.spatial.transform import Rotation

from core.calibration.coverage import cell_centres
from core.calibration.lens import MOST_UNCERTAINTY
from core.geometry import Intrinsics
from core.geometry.vectors import unit_vectors
from database import StoredView

AGREE_WITHIN = np.sqrt(2) * MOST_UNCERTAINTY  # radians RMS, as two passing calibrations of one lens do


def lens_for(earlier: Sequence[StoredView], cells_lens: Intrinsics) -> Intrinsics:
    """A part's photos share one. So they keep theirs, if the cell's is only a new measurement of the same lens."""
    own = earlier[0].camera if earlier else None
    return own if own and own.size == cells_lens.size and _disagreement(own, cells_lens) < AGREE_WITHIN else cells_lens


def _disagreement(one: Intrinsics, other: Intrinsics) -> float:
    """The RMS angle between their rays, less what a turn of the camera explains: each photo's pose takes that up."""
    pixels = cell_centres(one.size)
    misfit = Rotation.align_vectors(unit_vectors(one.rays(pixels)), unit_vectors(other.rays(pixels)))[1]
    return float(misfit / np.sqrt(len(pixels)))
