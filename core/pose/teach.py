"""Teaching a part from posed photos."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from core.calibration.views import View
from core.errors import BadInput
from core.geometry import Intrinsics
from core.pose.assess import assess, coverage_advice
from core.pose.draft import EXACT, ROUGH, Draft
from core.pose.model import PartModel
from core.pose.packing import pack
from core.pose.seeds import aim_of, directions_from
from core.pose.sides import joined
from core.progress import Progress

LEAST_VIEWS = 6
MOST_VIEWS = 72  # of one side; they lie some 15 degrees apart, and a warped patch spans that with ease
LEAST_APART = np.radians(3)  # a photo nearer to another adds nothing, and would be no fair test
HELD_OUT = 8  # one photo in this many


def teach(
    views: Sequence[View], camera: Intrinsics, progress: Progress, turned_views: Sequence[View] = ()
) -> PartModel:
    """`turned_views` show the part turned over. Raises `BadInput` when the photos cannot teach it."""
    spread = _spread(views)
    # The first views of the spread are the loneliest, and cannot be spared.
    held_out = spread[: len(spread) // 2 : -HELD_OUT // 2]
    halfway = 0.3 if turned_views else 0.7
    draft = Draft.grown([view for view in spread if view not in held_out], camera, progress.stretch(0, halfway))
    if turned_views:
        turned = Draft.grown(_spread(turned_views), camera, progress.stretch(halfway, 0.6))
        draft = joined(draft, turned, progress.stretch(0.6, 0.7))
    verdict = assess(pack(draft, progress.stretch(0.7, 0.78)), held_out, progress.stretch(0.78, 0.86))

    draft = draft.with_views(held_out, progress.stretch(0.86, 0.87)).observed(ROUGH, progress.stretch(0.87, 0.9))
    model = pack(draft.adjusted().observed(EXACT, progress.stretch(0.9, 0.92)), progress.stretch(0.92, 1))
    given = {view.photo.name: view.camera_from_board for view in views}
    verdict = replace(verdict, advice=(*verdict.advice, *coverage_advice(model)))
    return replace(model, views=given | model.views, verdict=verdict)


def _spread(views: Sequence[View]) -> list[View]:
    """Up to `MOST_VIEWS` views, each as far round the part as can be from those before it."""
    if len(views) < LEAST_VIEWS:
        raise BadInput(
            f"Only {len(views)} photos can be used, and a side of a part needs {LEAST_VIEWS}. "
            "Take more from all round it: about 48 are best."
        )
    poses = [view.camera_from_board for view in views]
    directions = directions_from(aim_of(poses), poses)
    order, nearness = [0], directions @ directions[0]
    while len(order) < MOST_VIEWS and nearness.min() < np.cos(LEAST_APART):
        order.append(int(np.argmin(nearness)))
        nearness = np.maximum(nearness, directions @ directions[order[-1]])
    if len(order) < LEAST_VIEWS:
        raise BadInput(
            "The photos were all taken from much the same direction, which gives no depth. "
            "Move the camera round the part between photos."
        )
    return [views[number] for number in order]
