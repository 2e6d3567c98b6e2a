"""Teaching a part from posed photos."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from types import MappingProxyType

import numpy as np

from core.calibration import View
from core.calibration.boards import Board
from core.errors import BadInput
from core.geometry import Intrinsics
from core.parts import DistanceField, Mesh, PartCause, PartModel, PartVerdict
from core.progress import Progress
from core.reconstruction.assessment import SIDES_ALIKE, assess, coverage_advice, inconsistent_views
from core.reconstruction.cad.teaching import judged, placed_in_photos
from core.reconstruction.carving.concavities import hollowed
from core.reconstruction.carving.correction import Corrections
from core.reconstruction.edges.draft import EdgeDraft
from core.reconstruction.edges.packing import pack_textureless
from core.reconstruction.edges.sides import joined_by_edges
from core.reconstruction.outliner import Outliner
from core.reconstruction.patches.draft import EXACT, ROUGH, Draft
from core.reconstruction.patches.packing import pack
from core.reconstruction.patches.sides import joined
from core.reconstruction.patches.sparse_points import aim_of, directions_from
from core.reconstruction.symmetry.proposal import propose_symmetry

MIN_VIEWS = 6
MAX_VIEWS = 72  # of one side; they lie some 15 degrees apart, and a warped patch spans that with ease
MIN_APART = np.radians(3)  # a photo nearer to another adds nothing, and would be no fair test
HELD_OUT = 8  # one photo in this many
MIN_TESTED = 3  # of those, for a good verdict. It takes 19 photos.
# Firm patches in the usual photo. The corners and shadows of a bare part give some, which other light would undo.
MARKED, TEXTURED, RICH = 55, 70, 200
NO_CORRECTIONS: Corrections = MappingProxyType({})


def teach(
    views: Sequence[View],
    camera: Intrinsics,
    progress: Progress,
    turned_views: Sequence[View] = (),
    board: Board | None = None,
    corrections: Corrections = NO_CORRECTIONS,
    mesh: Mesh | None = None,
) -> PartModel:
    """By its print if it has enough, and otherwise by its edges too. Raises `BadInput` when the photos cannot teach it.

    `turned_views` show the part turned over. `board` and `corrections` help to tell it from its background. With a
    `mesh`, its edges are the mesh's.
    """
    spread = _spread(views)
    # The first views of the spread are the loneliest, and cannot be spared.
    held_out = spread[: len(spread) // 2 : -HELD_OUT // 2]
    turned = _spread(turned_views) if turned_views else []
    sides = [spread, turned] if turned else [spread]
    outliner = Outliner([views, turned_views], camera, board, corrections)
    cad = mesh and placed_in_photos(mesh, sides, camera, outliner.hull, progress.stretch(0, 0.5))
    hull = cad.solid if cad else outliner.clicked_hull(spread, progress.stretch(0, 0.5))
    progress = progress.stretch(0.5 if hull else 0, 1)
    draft = _patches([view for view in spread if view not in held_out], camera, hull, progress.stretch(0, 0.45))
    rest = progress.stretch(0.45, 0.9)

    def by_edges(progress: Progress) -> PartModel:
        return (
            judged(cad, held_out, progress) if cad else _textureless(sides, held_out, camera, draft, outliner, progress)
        )

    def by_print(draft: Draft, progress: Progress) -> PartModel:
        return replace(_textured(draft, held_out, turned, outliner, progress), mesh=cad.mesh if cad else None)

    if draft is None:
        model = by_edges(progress.stretch(0.45, 1))
    elif draft.firm_patches >= TEXTURED:
        model = by_print(draft, rest)
        alike = model.verdict and SIDES_ALIKE in model.verdict.advice  # the edges of its print would be alike too
        if not alike and _found(model) < (1 if draft.firm_patches >= RICH else len(held_out)):
            with suppress(BadInput):
                model = max(model, by_edges(progress.stretch(0.9, 1)), key=_found)
    else:
        model = _first_good(lambda: by_edges(rest), lambda: by_print(draft, progress.stretch(0.9, 1)))
    assert model.verdict
    given = {view.photo.name: view.camera_from_board for view in views}
    verdict = _tested_enough(replace(model.verdict, advice=(*model.verdict.advice, *coverage_advice(model))))
    progress.report(1, "Done")
    return replace(model, views=given | model.views, verdict=verdict)


def _tested_enough(verdict: PartVerdict) -> PartVerdict:
    if verdict.tested >= MIN_TESTED:
        return verdict
    few = "There are too few photos to test it fairly. Take at least 20, from all round: about 48 are best."
    return replace(verdict, good=False, advice=(few, *verdict.advice))


def _found(model: PartModel) -> int:
    """How many held-out photos it was found in, if its verdict is good."""
    return model.verdict.found if model.verdict and model.verdict.good else 0


def _first_good(usual: Callable[[], PartModel], other: Callable[[], PartModel]) -> PartModel:
    """Failing both, the usual way's model or its refusal. A part with no clear outline may still have relief enough."""
    outcome: PartModel | BadInput
    try:
        outcome = usual()
    except BadInput as refusal:
        outcome = refusal
    if isinstance(outcome, BadInput) or not _found(outcome):
        with suppress(BadInput):
            if _found(model := other()):
                return model
    if isinstance(outcome, BadInput):
        raise outcome
    return outcome


def _patches(views: Sequence[View], camera: Intrinsics, hull: DistanceField | None, progress: Progress) -> Draft | None:
    try:
        return Draft.grown(views, camera, progress, hull)
    except BadInput:
        return None


def _textured(
    draft: Draft, held_out: Sequence[View], turned: Sequence[View], outliner: Outliner, progress: Progress
) -> PartModel:
    if turned:
        hull = outliner.clicked_hull(turned, progress.stretch(0, 0.1))
        other = Draft.grown(turned, draft.camera, progress.stretch(0.1, 0.4), hull)
        inconsistent = inconsistent_views(draft) + inconsistent_views(other)
        draft, progress = joined(draft, other, progress.stretch(0.4, 0.55)), progress.stretch(0.55, 1)
    whole = draft.with_views(held_out, progress.stretch(0, 0.03)).observed(ROUGH, progress.stretch(0.03, 0.13))
    if not turned:  # else each side was judged alone, since its photos face patches that the table hides from them
        inconsistent = inconsistent_views(whole)
    verdict = assess(pack(draft, progress.stretch(0.13, 0.38)), held_out, progress.stretch(0.38, 0.68), inconsistent)
    model = pack(whole.adjusted().observed(EXACT, progress.stretch(0.68, 0.75)), progress.stretch(0.75, 1))
    return replace(model, verdict=verdict)


def _textureless(
    sides: Sequence[Sequence[View]],
    held_out: Sequence[View],
    camera: Intrinsics,
    patches: Draft | None,
    outliner: Outliner,
    progress: Progress,
) -> PartModel:
    def side(views: Sequence[View], progress: Progress) -> EdgeDraft:
        solid, masks = outliner.outlines(views, progress.stretch(0, 0.55))
        return EdgeDraft.traced(views, camera, solid, masks, progress.stretch(0.55, 1))

    share = 0.6 / len(sides)
    draft = side(sides[0], progress.stretch(0, share))
    patched = pack(patches, progress.stretch(share, share)) if patches and patches.firm_patches >= MARKED else None
    trial = pack_textureless(*draft.without(held_out).settled(progress.stretch(share, share + 0.05)), patched)
    draft, edges = draft.settled(progress.stretch(share + 0.05, share + 0.1))
    if len(sides) > 1:
        turned, other = side(sides[1], progress.stretch(0.4, 0.62)).settled(progress.stretch(0.62, 0.67))
        draft, edges = joined_by_edges(draft, edges, turned, other, progress.stretch(0.67, 0.7))
    draft = replace(draft, solid=hollowed(draft.solid, edges))
    # Judged as if its sides that look alike were alike: that is no fault of the photos.
    proposal = propose_symmetry(draft.solid, edges)
    trial = replace(trial, symmetry=proposal.symmetry.nearly or proposal.symmetry)
    model = pack_textureless(draft, replace(edges, symmetry_breaking=proposal.symmetry_breaking), patched)
    return replace(model, proposed=proposal.symmetry, verdict=assess(trial, held_out, progress.stretch(0.7, 1)))


def _spread(views: Sequence[View]) -> list[View]:
    """Up to `MAX_VIEWS` views, each as far round the part as can be from those before it."""
    if len(views) < MIN_VIEWS:
        raise BadInput(
            f"Only {len(views)} photos can be used, and a side of a part needs {MIN_VIEWS}. "
            "Take more from all round it: about 48 are best.",
            PartCause.TOO_FEW_PHOTOS,
        )
    poses = [view.camera_from_board for view in views]
    directions = directions_from(aim_of(poses), poses)
    order, nearness = [0], directions @ directions[0]
    while len(order) < MAX_VIEWS and nearness.min() < np.cos(MIN_APART):
        order.append(int(np.argmin(nearness)))
        nearness = np.maximum(nearness, directions @ directions[order[-1]])
    if len(order) < MIN_VIEWS:
        raise BadInput(
            "The photos were all taken from much the same direction, which gives no depth. "
            "Move the camera round the part between photos.",
            PartCause.TOO_FEW_PHOTOS,
        )
    return [views[number] for number in order]
