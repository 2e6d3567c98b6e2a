import numpy as np
import pytest

from core.geometry import Intrinsics, Pose, packed_intrinsics
from core.pose.patches.planar_ambiguity import fit_best_tilt

CAMERA = Intrinsics.pinhole((1292, 964), 1600)


def leaning(degrees):
    return Pose.from_rotvec((np.radians(degrees), 0, 0), (0, 0, 0.8))


@pytest.mark.parametrize("wrong", [-13, 10, 17])
def test_chance_matches_beside_a_flat_face_do_not_hold_it_at_a_wrong_tilt(wrong):
    rng = np.random.default_rng(0)
    face = np.c_[rng.uniform(-0.03, 0.03, (100, 2)), np.zeros(100)]
    side = np.c_[rng.uniform(-0.02, 0.02, 8), np.full(8, 0.035), rng.uniform(0.04, 0.08, 8)]
    pixels = np.r_[CAMERA.project(leaning(13).apply(face)), CAMERA.project(leaning(wrong).apply(side))]
    matches = np.c_[pixels + rng.normal(0, 0.05, pixels.shape), np.tile([400, 0, 400, 1], (108, 1))]
    normals = np.repeat([[0.0, 0, -1], [0, 1, 0]], [100, 8], axis=0)
    pose = leaning(wrong).matrix
    fit_best_tilt(packed_intrinsics(CAMERA), pose, (0.0, 0.0, 0.04), np.r_[face, side], normals, matches)
    assert np.degrees((Pose.from_matrix(pose) @ leaning(13).inverse()).angle) < 0.5
