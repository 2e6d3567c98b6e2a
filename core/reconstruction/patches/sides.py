"""Joining the two sides of a part that was turned over between photos."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from core.errors import BadInput
from core.geometry import Pose, add_error
from core.parts import Keyframe, PartCause
from core.pose import Picture, bounds_of
from core.pose.patches import PatchLocator
from core.progress import Progress
from core.reconstruction.patches.draft import EXACT, ROUGH, Draft
from core.reconstruction.patches.packing import pack

MIN_AGREEING = 3  # photos
SAME_JOIN = 0.02  # of the part's diagonal
LOOSENED = 30  # the turned side's markers hold its photos this much less firmly: its place is only estimated


def joined(first: Draft, turned: Draft, progress: Progress) -> Draft:
    """One draft in the first side's frame. The faces that both sides show say how the part was turned."""
    first_from_turned = _pose_between(first, turned, progress.stretch(0, 0.6))
    keyframes = [
        replace(s, camera_from_board=s.camera_from_board @ first_from_turned.inverse()) for s in turned.keyframes
    ]
    anchors = [replace(a, points=first_from_turned.apply(a.points), sigma=a.sigma * LOOSENED) for a in turned.anchors]
    both = replace(
        first,
        names=first.names + turned.names,
        keyframes=first.keyframes + keyframes,
        anchors=first.anchors + anchors,
        surface=first.surface + turned.surface.moved(first_from_turned, len(first.keyframes)),
    )
    both = both.observed(ROUGH, progress.stretch(0.6, 0.8)).adjusted()
    return both.observed(EXACT, progress.stretch(0.8, 1)).adjusted()


def _pose_between(first: Draft, turned: Draft, progress: Progress) -> Pose:
    locator = PatchLocator("", pack(first, progress.stretch(0, 0.3)), None)

    def suggested(keyframe: Keyframe) -> list[tuple[float, Pose]]:
        fits = [each.fit for each in locator.find(Picture(keyframe.image, keyframe.camera), 1) if not each.rejection]
        return [(bounds_of(fit)[1], fit.camera_from_board.inverse() @ keyframe.camera_from_board) for fit in fits]

    suggestions = progress.stretch(0.3, 1).map(suggested, turned.keyframes, "Joining the two sides")
    joins = [join for _, join in sorted((each for own in suggestions for each in own), key=lambda each: each[0])]
    gaps = np.array([[add_error(one, other, turned.box.corners) for other in joins] for one in joins])
    support = np.sum(gaps < SAME_JOIN * first.box.diagonal, axis=-1)
    if support.max(initial=0) < max(MIN_AGREEING, 0.7 * len(joins)):
        raise BadInput(
            "The two sides could not be joined: too few photos show a printed face that both sides share. "
            "Add photos from low down on both sides, or lay the part on its side instead of upside down.",
            PartCause.SIDES_NOT_JOINED,
        )
    return joins[np.argmax(support)]
