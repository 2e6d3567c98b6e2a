"""Completing a shown insertion with a landmark model: where its landmarks and the plug's edges lie from the goal."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from core.arrays import Array
from core.assembly.insert_step import Insert
from core.assembly.plug import plug_edges
from core.calibration.views import View
from core.errors import BadInput
from core.geometry import Intrinsics, Pose
from core.landmarks.finder import Finder

ON_AXIS = 0.003, np.radians(0.5)  # a photo from there shows the socket as an insertion will
NOISE, NOISE_PER_HEIGHT = 0.00008, 0.005  # metres by which a line of sight misses: hand-eye adds more from higher up
AGREEING, FEWEST = 4.0, 3  # times that, and the photos that must
ROUNDS = 8


def sighted(step: Insert, finder: Finder, views: Sequence[View], camera: Intrinsics, tool_from_camera: Pose) -> Insert:
    """`views` are the showing's photos, posed in the base's frame by `tool_from_camera`."""
    entry_from_base, photos = step.base_from_entry.inverse(), [view.photo.load() for view in views]
    eyes, ways, noise = [], [], []
    for view, photo in zip(views, photos, strict=True):
        entry_from_camera = entry_from_base @ view.camera_from_board.inverse()
        tool = entry_from_camera @ tool_from_camera.inverse()
        on_axis = np.linalg.norm(tool.translation[:2]) < ON_AXIS[0] and tool.angle < ON_AXIS[1]
        if on_axis and (found := finder.find(photo)):
            eyes.append(entry_from_camera.translation)
            ways.append(camera.rays(found[0].pixels) @ entry_from_camera.rotation.T)
            noise.append(np.hypot(NOISE, NOISE_PER_HEIGHT * tool.translation[2]))
    by_landmark = np.swapaxes(ways, 0, 1) if len(ways) >= FEWEST else []
    points = [_meeting(np.array(eyes), rays, np.array(noise)) for rays in by_landmark]
    if not points or any(point is None for point in points):
        raise BadInput(
            "The model does not find the socket steadily in the photos from straight above it. Label landmarks that "
            "stay in view as the plug comes down, and train again."
        )
    landmarks = np.array(points)
    plug = plug_edges(photos, camera, tool_from_camera, landmarks)
    return Insert.model_validate(
        step.model_dump() | {"landmarks": landmarks.round(6).tolist(), "plug": plug.round(6).tolist()}
    )


def _meeting(eyes: Array, ways: Array, noise: Array) -> Array | None:
    """The point nearest to most of the lines, if enough of them agree on one."""
    ways = ways / np.linalg.norm(ways, axis=1, keepdims=True)
    across, misses = np.eye(3) - ways[:, :, None] * ways[:, None], np.zeros(len(eyes))
    for _ in range(ROUNDS):
        weighted = across / (noise**2 * (1 + misses**2))[:, None, None]
        point = np.linalg.lstsq(weighted.sum(axis=0), np.einsum("nij,nj->i", weighted, eyes))[0]
        misses = np.linalg.norm(np.einsum("nij,nj->ni", across, point - eyes), axis=1) / noise
    return point if np.count_nonzero(misses < AGREEING) >= max(FEWEST, len(eyes) / 2) else None
