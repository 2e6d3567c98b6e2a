"""Photos that do not show what the others show: another part, or the same one after it was moved."""

from __future__ import annotations

import numpy as np
from scipy.sparse.csgraph import connected_components

from core.arrays import Array
from core.errors import BadInput
from core.pose.assess import listed
from core.pose.draft import Draft
from core.pose.seeds import directions_from

FRONTAL = 0.6  # the cosine from which a photo should show a patch
LEAST_EXPECTED = 40  # patches, for two photos to be compared
NEIGHBOURS = np.radians(40)
ALIKE, UNLIKE = 0.4, 0.15  # shares of those patches. Neighbours share over 0.8 of one part's, and under 0.1 of two
LEAST_GROUP = 3  # photos, since fewer grow no patches of their own
LEAST_PAIRS = 10  # of neighbours that disagree. Two arcs round one part may meet in a few poor ones


def strangers_in(draft: Draft) -> list[str]:
    """The names of stray photos. Raises `BadInput` if they are enough to have taught a second part into the first."""
    shares = _shares(draft)
    groups = connected_components(shares > ALIKE)[1]
    sizes, names = np.bincount(groups), np.array(draft.names)
    usual, strangers = groups == sizes.argmax(), []
    directions = directions_from(draft.box.centre, [shot.camera_from_board for shot in draft.shots])
    compared = (directions @ directions.T > np.cos(NEIGHBOURS)) & np.isfinite(shares)
    for group in np.flatnonzero(np.arange(len(sizes)) != sizes.argmax()):
        across = shares[compared & np.outer(groups == group, usual)]
        if len(across) and np.median(across) < UNLIKE:
            own = sorted(names[groups == group])
            if len(own) >= LEAST_GROUP and len(across) >= LEAST_PAIRS:
                raise BadInput(
                    f"The photos show two different parts, or one that was moved on the board: {listed(own)} do not "
                    f"match {listed(sorted(names[usual]))}. Remove one set, and teach it as a part of its own."
                )
            strangers += own
    return sorted(map(str, strangers))


def _shares(draft: Draft) -> Array:
    """(shots, shots): of the patches that one shows and the other faces, those that both show. NaN if too few."""
    shown = (draft.matches[..., 5] > 0).astype(np.float32)
    faced = np.column_stack([draft.surface.facing(shot) > FRONTAL for shot in draft.shots]).astype(np.float32)
    expected, both = shown.T @ faced, shown.T @ (shown * faced)
    expected, both = expected + expected.T, both + both.T
    return both / np.where(expected >= LEAST_EXPECTED, expected, np.nan)
