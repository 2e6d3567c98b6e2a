"""The space that an arm's links fill, from the pose of its tool alone.

No driver says in which configuration its arm is, so every one with the elbow up is taken to be there at once.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import product
from typing import NamedTuple

import numpy as np

from core.arrays import Array
from core.devices import Links
from core.geometry import Pose

UP = np.array([0.0, 0, 1])
SPHERES_A_LINK = 12
WRIST_ITERATIONS = 3


class Spheres(NamedTuple):
    centres: Array  # (n, 3)
    radii: Array  # (n,)


def spheres_of(links: Links, wrist_offset: float, poses: Sequence[Pose]) -> Spheres:
    """They cover the moving links at each `base_from_tool`. A configuration that cannot reach a pose adds none."""
    ahead = np.array([pose.rotation[:, 2] for pose in poses])
    wrists = np.array([pose.translation for pose in poses]) - wrist_offset * ahead
    shares = np.linspace(0, 1, SPHERES_A_LINK)[:, None, None]
    with np.errstate(invalid="ignore", divide="ignore"):
        capsules = list(_capsules(links, wrists, ahead))
    centres = np.concatenate([(start + shares * (end - start)).reshape(-1, 3) for start, end, _ in capsules])
    radii = np.repeat([radius for _, _, radius in capsules], SPHERES_A_LINK * len(poses))
    reached = np.isfinite(centres).all(axis=1)
    return Spheres(centres[reached], radii[reached])


def _capsules(links: Links, wrists: Array, ahead: Array) -> Iterator[tuple[Array, Array, float]]:
    shoulder = np.broadcast_to(links.shoulder_height_m * UP, wrists.shape)
    if not links.side_offset_m:  # the forearm rolls, so the wrist's link lies in its plane with the tool's axis
        bend = wrists
        for _ in range(WRIST_ITERATIONS):
            bend = wrists + links.wrist_link_m * _across(_elbow(links, shoulder, bend) - wrists, ahead)
        yield shoulder, (elbow := _elbow(links, shoulder, bend)), links.upper_arm_radius_m
        yield elbow, bend, links.forearm_radius_m
        yield bend, wrists, links.wrist_radius_m
        return
    bearing, radius = np.arctan2(wrists[:, 1], wrists[:, 0]), np.hypot(wrists[:, 0], wrists[:, 1])
    for side, flip in product((1, -1), repeat=2):
        pan = bearing + side * np.arcsin(links.side_offset_m / radius)
        aside = side * np.column_stack([np.sin(pan), -np.cos(pan), 0 * pan])
        bend = wrists + flip * links.wrist_link_m * _unit(np.cross(aside, ahead))
        offset = links.side_offset_m * aside
        elbow = _elbow(links, shoulder, bend - offset)
        yield shoulder + offset, elbow + offset, links.upper_arm_radius_m
        yield elbow + offset, elbow, links.upper_arm_radius_m
        yield elbow, bend - offset, links.forearm_radius_m
        yield bend - offset, bend, links.wrist_radius_m
        yield bend, wrists, links.wrist_radius_m


def _elbow(links: Links, shoulder: Array, end: Array) -> Array:
    """Above the line from the shoulder to the forearm's end. NaN out of reach."""
    span = np.linalg.norm(end - shoulder, axis=1, keepdims=True)
    along, direction = (span**2 + links.upper_arm_m**2 - links.forearm_m**2) / (2 * span), (end - shoulder) / span
    return shoulder + along * direction + np.sqrt(links.upper_arm_m**2 - along**2) * _across(UP, direction)


def _across(vectors: Array, axes: Array) -> Array:
    return _unit(vectors - (vectors * axes).sum(axis=1, keepdims=True) * axes)


def _unit(vectors: Array) -> Array:
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
