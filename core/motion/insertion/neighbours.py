"""Telling a socket from identical ones beside it. Positions are x and y in the frame of the demonstrated entry."""

from __future__ import annotations

import numpy as np

from core.arrays import Array

LAYOUT_TOLERANCE_M = 0.004  # of a socket from its place among the others
TAUGHT_PLACE_TOLERANCE_M = 0.005
MIN_VIEWS = 5  # that must agree on a neighbour


def neighbours_in(positions: Array) -> Array:
    """(k, 2) sockets other than the one at the origin, from the positions (n, 2) of all detections in many views.

    A look-alike at another height seems to be elsewhere in each view, and so gathers no support.
    """
    found, rest = [], positions[np.linalg.norm(positions, axis=1) > LAYOUT_TOLERANCE_M]
    while len(rest):
        near = np.linalg.norm(rest[:, None] - rest, axis=2) < LAYOUT_TOLERANCE_M / 2
        if (cluster := near[near.sum(axis=1).argmax()]).sum() < MIN_VIEWS:
            break
        found.append(np.median(rest[cluster], axis=0))
        rest = rest[np.linalg.norm(rest - found[-1], axis=1) > LAYOUT_TOLERANCE_M]
    return np.reshape(found, (-1, 2))


def identify(positions: Array, yaws: Array, neighbours: Array) -> int | None:
    """Which of the detections (n, 2) is the demonstrated socket. None if that is ambiguous, or it is not among them.

    Each detection may be each socket of the taught layout. The placing of the layout that explains the most detections
    wins, and of several, only one that puts the socket where it was demonstrated.
    """
    layout, seen = np.append(0, neighbours @ (1, 1j)), positions @ (1, 1j)
    rotated = np.exp(1j * yaws)[:, None] * layout
    placings = ((seen[:, None] - rotated)[:, :, None] + rotated[:, None]).reshape(-1, len(layout))
    matches = np.abs(placings[:, :, None] - seen) < LAYOUT_TOLERANCE_M  # by placing, socket and detection
    support = matches.any(axis=1).sum(axis=1)
    best = matches[support == support.max(), 0]
    targets = {int(match.argmax()) if match.any() else None for match in best}
    if len(targets) > 1:
        targets = {target for target in targets if target is not None and abs(seen[target]) < TAUGHT_PLACE_TOLERANCE_M}
    return targets.pop() if len(targets) == 1 else None
