"""What YOLO6D should say of a pasted part. A symmetric part's equal poses all get the same answer."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.spatial.transform import Rotation

from core.arrays import Array
from core.pose import ASPECTS, CELL, SPAN, Subject

NEAREST = 5  # aspects that share a part between them
SHARING = np.radians(15)  # how fast an aspect's share falls with its angle from the part
CLAIM, MIN_CLAIM = 11.0, 0.15  # the same, in pixels, for a cell's distance from the part's centre
ROLLS = 36


@dataclass(frozen=True, eq=False)
class Pasted:
    """Parts in a picture, one a row."""

    centres: Array  # (n, 2) pixels
    spans: Array  # (n,) pixels
    rotations: Array  # (n, 3, 3) camera_from_board, for a camera aimed at the part


class Truth:
    def __init__(self, subject: Subject, symmetries: Array, seen: Array) -> None:
        """`symmetries` are rotations (t, 3, 3). The aspects are spread over `seen` (n, 3, 3) at every roll."""
        self._subject, self._symmetries = subject, symmetries
        rolled = rolls(np.arange(ROLLS) * 2 * np.pi / ROLLS)[:, None] @ seen[:: len(seen) // 100 + 1]
        self.aspects = self._spread(rolled.reshape(-1, 3, 3))

    def corners(self, rotations: Array) -> Array:
        """(..., 8, 2) in spans from the centre."""
        points, subject = np.array(self._subject.points), self._subject
        turned = (points[1:] - points[0]) @ np.swapaxes(rotations, -1, -2)
        return turned[..., :2] / (1 + turned[..., 2:] / subject.distance) / subject.diagonal

    def rows(self, pictures: Sequence[Pasted], side: int) -> Array:
        """A row for each cell that a part claims: the cell's number in the batch, the claim, the centre, the size,
        and for the nearest aspects their numbers, their shares and the corners of the equal pose nearest to each.
        """
        middles = CELL * (np.indices((side // CELL,) * 2)[::-1].reshape(2, -1).T + 0.5) - 0.5
        rows = []
        for number, pasted in enumerate(pictures):
            if not len(pasted.spans):
                continue
            offsets = pasted.centres - middles[:, None]
            claims = np.minimum(1.4 * np.exp(-np.square(offsets).sum(axis=2) / (2 * CLAIM**2)), 1)
            cells = np.flatnonzero(claims.max(axis=1) > MIN_CLAIM)
            parts = claims[cells].argmax(axis=1)
            own = number * len(middles) + cells, claims[cells, parts], offsets[cells, parts] / CELL
            rows.append(np.column_stack([*own, self._of_parts(pasted)[parts]]))
        return np.vstack(rows).astype(np.float32)

    def _of_parts(self, pasted: Pasted) -> Array:
        angles, symmetries = self._angles(pasted.rotations, self.aspects)
        nearest = np.argsort(angles, axis=1)[:, :NEAREST]
        angles, symmetries = (np.take_along_axis(each, nearest, 1) for each in (angles, symmetries))
        shares = np.exp((angles[:, :1] ** 2 - angles**2) / (2 * SHARING**2))
        corners = self.corners(pasted.rotations[:, None] @ self._symmetries[symmetries]).reshape(len(shares), -1)
        return np.column_stack([np.log(pasted.spans / SPAN), nearest, shares / shares.sum(axis=1)[:, None], corners])

    def _angles(self, rotations: Array, aspects: Array) -> tuple[Array, Array]:
        """(rotations, aspects): the least angle between them, and the turn of the rotation that gives it."""
        equals = (rotations[:, None] @ self._symmetries).reshape(len(rotations), -1, 9)
        traces = equals @ aspects.reshape(-1, 9).T
        return np.arccos(np.clip((traces.max(axis=1) - 1) / 2, -1, 1)), traces.argmax(axis=1)

    def _spread(self, rotations: Array) -> Array:
        """k-means, from the rotations that lie furthest apart."""
        aspects, gaps = rotations[:0], np.full(len(rotations), np.inf)
        equals = (rotations[:, None] @ self._symmetries).reshape(-1, 9)
        for _ in range(ASPECTS):
            aspects = np.concatenate([aspects, rotations[None, gaps.argmax()]])
            gaps = np.minimum(gaps, -(equals @ aspects[-1].ravel()).reshape(len(rotations), -1).max(axis=1))
        for _ in range(4):
            chunks = [self._angles(some, aspects) for some in np.array_split(rotations, ROLLS)]  # to save memory
            angles, symmetries = np.concatenate(chunks, axis=1)
            nearest = angles.argmin(axis=1)
            members = rotations @ self._symmetries[symmetries[np.arange(len(rotations)), nearest].astype(int)]
            for aspect in np.unique(nearest):
                aspects[aspect] = Rotation.from_matrix(members[nearest == aspect]).mean().as_matrix()
        return aspects


def rolls(angles: Array) -> Array:
    """(n, 3, 3) about the camera's z."""
    return Rotation.from_rotvec(np.outer(angles, (0, 0, 1))).as_matrix()
