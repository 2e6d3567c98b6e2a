"""Completing a demonstration with a landmark model: where landmarks, mouth, plug's edges and neighbours lie."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TypeVar

import numpy as np

from core.arrays import Array
from core.calibration import View
from core.errors import BadInput
from core.geometry import Intrinsics, Pose, unit_vectors
from core.landmarks import LandmarkFinder
from core.motion.causes import MotionCause
from core.motion.insertion.mouth import taught_mouth
from core.motion.insertion.neighbours import neighbours_in
from core.motion.insertion.parameters import InsertionParameters
from core.motion.insertion.plug_edges import plug_edges

ON_AXIS_TOLERANCE = 0.003, np.radians(0.5)  # m and rad: a photo from there shows the socket as an insertion will
RAY_NOISE_M = 0.0004
WEIGHT_SCALE_M = 0.015  # photos from nearer than this count alike
MAX_RESIDUAL_SIGMAS, MIN_INLIERS = 5.0, 8
IRLS_ITERATIONS = 8
MOUTH_VIEW_M = np.array([0, 0, -0.07])  # the mouth is taken from the photo whose TCP was nearest to this

Parameters = TypeVar("Parameters", bound=InsertionParameters)


def with_goal_view(
    parameters: Parameters, finder: LandmarkFinder, views: Sequence[View], camera: Intrinsics, tool_from_camera: Pose
) -> Parameters:
    """`views` are the demonstration's photos, posed in the base's frame by `tool_from_camera`."""
    entry_from_base, photos = parameters.base_from_entry.inverse(), [view.photo.load() for view in views]
    eyes, directions, proximity, detections = [], [], [], []
    for view, photo in zip(views, photos, strict=True):
        entry_from_camera = entry_from_base @ view.camera_from_board.inverse()
        tool, eye = entry_from_camera @ tool_from_camera.inverse(), entry_from_camera.translation
        if found := [camera.rays(one.pixels) @ entry_from_camera.rotation.T for one in finder.find(photo)]:
            eyes.append(eye)
            directions.append(max(found, key=lambda rays: -eye @ unit_vectors(rays).mean(axis=0)))  # of several sockets
            detections += [(eye, rays) for rays in found]
            on_axis = np.linalg.norm(tool.translation[:2]) < ON_AXIS_TOLERANCE[0] and tool.angle < ON_AXIS_TOLERANCE[1]
            proximity.append(on_axis / (WEIGHT_SCALE_M**2 + tool.translation[2] ** 2))
    by_landmark = zip(*directions, strict=True)
    points = [_triangulated(np.array(eyes), np.array(rays), np.array(proximity)) for rays in by_landmark]
    if not points or any(point is None for point in points):
        raise BadInput(
            "The model does not find the socket steadily in the photos of the demonstration. Label landmarks that "
            "stay in view as the plug comes down, and train again.",
            MotionCause.MODEL_UNSUITABLE,
        )
    landmarks = np.array(points)
    plug = plug_edges(photos, camera, tool_from_camera, landmarks)
    offsets = [eye + rays * (landmarks - eye)[:, 2:] / rays[:, 2:] - landmarks for eye, rays in detections]
    cameras = [view.camera_from_board @ parameters.base_from_entry for view in views]
    gaps = [np.linalg.norm((tool_from_camera @ pose).translation + MOUTH_VIEW_M) for pose in cameras]
    learnt = {
        "landmarks": landmarks,
        "plug": plug,
        "mouth": taught_mouth(photos[np.argmin(gaps)], camera, cameras[np.argmin(gaps)], landmarks),
        "neighbours": neighbours_in(np.mean(offsets, axis=1)[:, :2]),
    }
    return parameters.model_validate(dict(parameters) | {name: each.round(6).tolist() for name, each in learnt.items()})


def _triangulated(eyes: Array, directions: Array, proximity: Array) -> Array | None:
    """The point that most of the lines of sight agree on, if there is one.

    All of them tell how far off it is. Only the nearest from straight above tell its direction, since a
    camera that is not aimed as calibrated errs by more from higher up.
    """
    directions = unit_vectors(directions)
    across, residuals = np.eye(3) - directions[:, :, None] * directions[:, None], np.zeros(len(eyes))
    for _ in range(IRLS_ITERATIONS):
        weighted = across / (1 + residuals**2)[:, None, None]
        point = np.linalg.lstsq(weighted.sum(axis=0), np.einsum("nij,nj->i", weighted, eyes))[0]
        gaps = np.einsum("nij,nj->ni", across, eyes - point)
        residuals = np.linalg.norm(gaps, axis=1) / RAY_NOISE_M
    inliers = residuals < MAX_RESIDUAL_SIGMAS
    if np.count_nonzero(inliers) < max(MIN_INLIERS, len(eyes) / 2):
        return None
    weights = proximity * inliers  # none, on a mount that loses sight of the socket
    return point + np.average(gaps, axis=0, weights=weights) if weights.any() else point
