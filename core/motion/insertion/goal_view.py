"""Completing a shown insertion with a landmark model: where its landmarks and the plug's edges lie from the goal."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from core.arrays import Array
from core.calibration import View
from core.errors import BadInput
from core.geometry import Intrinsics, Pose, unit_vectors
from core.landmarks import LandmarkFinder
from core.motion.insertion.parameters import Insert
from core.motion.insertion.plug import plug_edges

ON_AXIS = 0.003, np.radians(0.5)  # a photo from there shows the socket as an insertion will
NOISE = 0.0004  # metres by which a line of sight misses its landmark
NEAR = 0.015
AGREEING, FEWEST = 5.0, 8  # times that, and the photos that must
ROUNDS = 8


def with_goal_view(
    step: Insert, finder: LandmarkFinder, views: Sequence[View], camera: Intrinsics, tool_from_camera: Pose
) -> Insert:
    """`views` are the showing's photos, posed in the base's frame by `tool_from_camera`."""
    entry_from_base, photos = step.base_from_entry.inverse(), [view.photo.load() for view in views]
    eyes, ways, nearness = [], [], []
    for view, photo in zip(views, photos, strict=True):
        entry_from_camera = entry_from_base @ view.camera_from_board.inverse()
        tool, eye = entry_from_camera @ tool_from_camera.inverse(), entry_from_camera.translation
        if found := [camera.rays(one.pixels) @ entry_from_camera.rotation.T for one in finder.find(photo)]:
            eyes.append(eye)
            ways.append(max(found, key=lambda rays: -eye @ rays[0] / np.linalg.norm(rays[0])))  # of several sockets
            on_axis = np.linalg.norm(tool.translation[:2]) < ON_AXIS[0] and tool.angle < ON_AXIS[1]
            nearness.append(on_axis / (NEAR**2 + tool.translation[2] ** 2))
    by_landmark = zip(*ways, strict=True)
    points = [_meeting(np.array(eyes), np.array(rays), np.array(nearness)) for rays in by_landmark]
    if not points or any(point is None for point in points):
        raise BadInput(
            "The model does not find the socket steadily in the photos of the showing. Label landmarks that "
            "stay in view as the plug comes down, and train again."
        )
    landmarks = np.array(points)
    plug = plug_edges(photos, camera, tool_from_camera, landmarks)
    return Insert.model_validate(
        step.model_dump() | {"landmarks": landmarks.round(6).tolist(), "plug": plug.round(6).tolist()}
    )


def _meeting(eyes: Array, ways: Array, nearness: Array) -> Array | None:
    """The point that most of the lines of sight agree on, if there is one.

    All of them tell how far off it is. Only the nearest from straight above tell its direction, since a
    camera that is not aimed as calibrated misses by more from higher up.
    """
    ways = unit_vectors(ways)
    across, misses = np.eye(3) - ways[:, :, None] * ways[:, None], np.zeros(len(eyes))
    for _ in range(ROUNDS):
        weighted = across / (1 + misses**2)[:, None, None]
        point = np.linalg.lstsq(weighted.sum(axis=0), np.einsum("nij,nj->i", weighted, eyes))[0]
        gaps = np.einsum("nij,nj->ni", across, eyes - point)
        misses = np.linalg.norm(gaps, axis=1) / NOISE
    agreeing = misses < AGREEING
    if np.count_nonzero(agreeing) < max(FEWEST, len(eyes) / 2):
        return None
    trust = nearness * agreeing  # none, on a mount that loses sight of the socket
    return point + np.average(gaps, axis=0, weights=trust) if trust.any() else point
