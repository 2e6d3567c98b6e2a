"""Click twice, label all: landmarks that were clicked in two posed photos, carried into the others.

The clicks are triangulated. Matching the patch round each landmark between photos then does three things: it shows
where a photo's pose is off, it fixes the landmark's depth, and it tells where something covers the landmark.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from core.arrays import Array
from core.calibration import View
from core.geometry import Intrinsics, Pose
from core.landmarks.labels import MAX_UNCERTAINTY, LabelledPhoto, Marking, Origin
from core.landmarks.landmark_patch import LandmarkPatch, keyframes_round
from core.landmarks.triangulation import triangulated
from core.parts import pixels_of
from core.progress import Progress

LEVELS = (1, 1, 0, 0)  # of the rounds that correct the poses
DAMPING = 0.7  # since the photos that one is compared with are corrected too
MAX_POSE_RESIDUAL_PX = 0.55  # poses that agree with the patches as well as this are better than the patches
TRUST_QUANTILE = 0.7  # of the photos, in which a patch must agree for it to be believed in any
OCCLUSION_LEVEL = 2  # the level at which a patch that is not believed still shows whether the landmark is covered
MIN_NCC = 0.2  # which gives full uncertainty
MAX_RESIDUAL_PX = 4.0  # between a patch and its label, which does too


def propagate_labels(
    clicked: Sequence[LabelledPhoto],
    others: Sequence[View],
    camera: Intrinsics,
    names: Sequence[str],
    progress: Progress,
) -> list[Marking]:
    """A proposal for each of `others`. All are posed photos of one scene. Raises `BadInput` if the clicks disagree."""
    views = [*(View(one.photo, one.camera_from_board) for one in clicked if one.camera_from_board), *others]
    points = triangulated(clicked, camera, names)[0].reshape(-1, 3)
    keyframes = progress.stretch(0, 0.7).map(
        lambda view: keyframes_round(points, view, camera), views, "Reading the photos"
    )
    patches = [LandmarkPatch(own) for own in zip(*keyframes, strict=True)]

    def solved(trusted: Array, progress: Progress) -> tuple[list[Pose], Array, Array]:
        """The poses, the points, and the uncertainties (landmarks, photos)."""
        reliable = [patch for patch, use in zip(patches, trusted, strict=True) if use]
        poses = _corrected([view.camera_from_board for view in views], reliable, points[trusted], camera, progress)
        moved = [replace(one, camera_from_board=pose) for one, pose in zip(clicked, poses, strict=False)]
        places, information = triangulated(moved, camera, names)
        places, information, uncertainties = places.reshape(-1, 3), information.reshape(-1, 3, 3), []
        for n, patch in enumerate(patches):
            places[n] = patch.with_depth(places[n], information[n], poses) if trusted[n] else places[n]
            residuals, ncc = patch.against_neighbours(places[n], poses, 0 if trusted[n] else OCCLUSION_LEVEL)
            distances = np.nan_to_num(np.linalg.norm(residuals, axis=1))
            uncertainty = np.maximum((1 - ncc) / (1 - MIN_NCC), distances / MAX_RESIDUAL_PX).clip(0, 1)
            uncertainties.append(np.where(patch.shown, uncertainty, np.nan))
        return poses, places, np.array(uncertainties)

    poses, places, uncertainties = solved(np.ones(len(patches), bool), progress.stretch(0.7, 0.9))
    # The middle of a hole, say, shows what lies deeper, and that slides about from view to view.
    if not (trusted := np.nanquantile(uncertainties, TRUST_QUANTILE, axis=1) < MAX_UNCERTAINTY).all():
        poses, places, uncertainties = solved(trusted, progress.stretch(0.9, 1))

    markings = []
    for pose, uncertainty in list(zip(poses, uncertainties.T, strict=True))[len(clicked) :]:
        pixels = pixels_of(places, pose, camera)
        worst = float(np.nan_to_num(uncertainty, nan=1)[np.isfinite(pixels[:, 0])].max(initial=0))
        instances = Marking.of(pixels.reshape(-1, len(names), 2)).instances
        markings.append(Marking.of(instances, Origin.PROJECTED, worst))
    return markings


def _corrected(
    poses: list[Pose], patches: Sequence[LandmarkPatch], points: Array, camera: Intrinsics, progress: Progress
) -> list[Pose]:
    """Each camera is turned a little, until its photo agrees with its neighbours."""
    if patches and _typical(_residuals(patches, points, poses, 1)) > MAX_POSE_RESIDUAL_PX:
        for level in progress.over(LEVELS, "Matching patches"):
            offsets = DAMPING * _residuals(patches, points, poses, level).filled(0) / camera.focal
            poses = [Pose.from_rotvec((-y, x, 0)) @ pose for (x, y), pose in zip(offsets, poses, strict=True)]
    return poses


def _residuals(patches: Sequence[LandmarkPatch], points: Array, poses: Sequence[Pose], level: int) -> np.ma.MaskedArray:
    """(photos, 2): how far the patches lie from where the poses put them. An error of pose moves all alike."""
    each = [patch.against_neighbours(point, poses, level)[0] for patch, point in zip(patches, points, strict=True)]
    return np.ma.masked_invalid(each).mean(axis=0)


def _typical(residuals: np.ma.MaskedArray) -> float:
    distances = np.ma.hypot(*residuals.T).compressed()
    return float(np.median(distances)) if len(distances) else 0.0
