"""Click twice, label all: landmarks that were clicked in two posed photos, carried into the others.

The clicks are triangulated. Matching the patch round each landmark between photos then does three things: it shows
where a photo's pose is off, it fixes the landmark's depth, and it tells where something covers the landmark.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from core.arrays import Array
from core.calibration.views import View
from core.geometry import Intrinsics, Pose
from core.landmarks.labels import LabelledPhoto, Marking, Origin
from core.landmarks.landmark_patch import LandmarkPatch, cut_round
from core.landmarks.triangulation import pixels_of, triangulated
from core.progress import Progress

LEVELS = (1, 1, 0, 0)  # of the rounds that correct the poses
DAMPING = 0.7  # since the photos that one is compared with are corrected too
EXACT = 0.55  # pixels: poses that agree with the patches as well as this are better than the patches
UNLIKE = 0.2  # the likeness that gives full doubt
WORST_MISS = 4.0  # and the pixels between a patch and its label that do


def spread(
    clicked: Sequence[LabelledPhoto],
    others: Sequence[View],
    camera: Intrinsics,
    names: Sequence[str],
    progress: Progress,
) -> list[Marking]:
    """A proposal for each of `others`. All are posed photos of one scene. Raises `BadInput` if the clicks disagree."""
    views = [*(View(one.photo, one.camera_from_board) for one in clicked if one.camera_from_board), *others]
    points = triangulated(clicked, camera, names)[0].reshape(-1, 3)
    poses = [view.camera_from_board for view in views]
    shots = progress.stretch(0, 0.7).map(lambda view: cut_round(points, view, camera), views, "Reading the photos")
    patches = [LandmarkPatch(own) for own in zip(*shots, strict=True)]

    if _typical(_misses(patches, points, poses, 1)) > EXACT:
        for level in progress.stretch(0.7, 0.9).over(LEVELS, "Correcting the poses"):
            shifts = DAMPING * _misses(patches, points, poses, level).filled(0) / camera.focal
            poses = [Pose.from_rotvec((-y, x, 0)) @ pose for (x, y), pose in zip(shifts, poses, strict=True)]
    clicked = [replace(one, camera_from_board=pose) for one, pose in zip(clicked, poses, strict=False)]
    points, firmness = triangulated(clicked, camera, names)
    points, doubts = points.reshape(-1, 3), np.zeros((len(views), len(patches)))
    for n, patch in enumerate(progress.stretch(0.9, 1).over(patches, "Matching patches")):
        points[n] = patch.tightened(points[n], firmness.reshape(-1, 3, 3)[n], poses)
        misses, likeness = patch.against_neighbours(points[n], poses, 0)
        distances = np.nan_to_num(np.linalg.norm(misses, axis=1))
        doubts[:, n] = np.maximum((1 - likeness) / (1 - UNLIKE), distances / WORST_MISS).clip(0, 1)

    markings = []
    for pose, doubt in list(zip(poses, doubts, strict=True))[len(clicked) :]:
        pixels = pixels_of(points, pose, camera)
        worst = float(doubt[np.isfinite(pixels[:, 0])].max(initial=0))
        instances = Marking.of(pixels.reshape(-1, len(names), 2)).instances
        markings.append(Marking.of(instances, Origin.PROJECTED, worst))
    return markings


def _misses(patches: Sequence[LandmarkPatch], points: Array, poses: Sequence[Pose], level: int) -> np.ma.MaskedArray:
    """(photos, 2): how far the patches lie from where the poses put them. An error of pose moves all alike."""
    each = [patch.against_neighbours(point, poses, level)[0] for patch, point in zip(patches, points, strict=True)]
    return np.ma.masked_invalid(each).mean(axis=0)


def _typical(misses: np.ma.MaskedArray) -> float:
    distances = np.ma.hypot(*misses.T).compressed()
    return float(np.median(distances)) if len(distances) else 0.0
