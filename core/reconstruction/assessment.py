"""Trying a new model on photos that it has not seen."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cache

import cv2
import numpy as np
from scipy.sparse.csgraph import connected_components

from core.arrays import Array, Image
from core.calibration import View
from core.errors import BadInput
from core.geometry import Intrinsics, pose_error, unit_vectors
from core.parts import PartCause, PartModel, PartVerdict
from core.pose import Hypothesis, Picture, locator_for, winners
from core.progress import Progress
from core.reconstruction.counterfactuals import on_other_background, without_part
from core.reconstruction.isolation import which_part
from core.reconstruction.patches.draft import Draft
from core.reconstruction.patches.sparse_points import directions_from

NEARER, FURTHER = (1 / 1.4, 1 / 2), (1.4, 2.0, 2.8)  # times the taught distance
RANGE_PHOTOS = 3
GOOD_SHARE = 0.8  # found, of the photos tested
MAX_TRANSLATION_ERROR = 0.01  # of the part's diagonal
WIDEST_GAP = np.radians(50)  # round the part, between photos
SIDE_ON, FROM_ABOVE = np.radians(65), np.radians(55)  # elevations below and above which a photo shows that
MIN_SHOWN = 30  # patches in one photo
MAX_NAMED = 3
INCONSISTENT = "the part there is another one, or was moved, covered or blurred. Remove those photos."
SIDES_ALIKE = "The part looks the same from several sides, so its pose is in doubt. Mark one side."


def assess(
    model: PartModel, held_out: Sequence[View], progress: Progress, inconsistent: Sequence[str] = ()
) -> PartVerdict:
    """With their backgrounds replaced. `inconsistent` name the photos that are known to show something else."""
    locator = locator_for("", model)
    centre = model.frame.board_from_part.apply(model.frame.box.centre)

    @cache
    def elsewhere(view: View) -> Image:
        return on_other_background(view.photo.load(), model, view.camera_from_board)

    def best(view: View, times: float = 1.0) -> Hypothesis | None:
        picture = Picture(*_as_if_further(elsewhere(view), model.camera, times))
        scanned = next(iter(winners(locator.find(picture, 1))), None)
        if not model.textureless or (scanned and not scanned.rejection):
            return scanned
        # Markers drown the scan that stands in for its detector. That will give the place and size, and no more.
        there = locator.follow(picture, view.camera_from_board, 0)
        return next(iter(winners(locator.compete(picture, there))), scanned) if there else scanned

    def found_without_it(view: View) -> bool:
        picture = Picture(without_part(view.photo.load(), model, view.camera_from_board), model.camera)
        return bool((phantom := locator.follow(picture, view.camera_from_board, 0)) and not phantom.rejection)

    results = progress.stretch(0, 0.4).map(best, held_out, "Testing on unseen photos")
    found = {view: each for view, each in zip(held_out, results, strict=True) if each and not each.rejection}
    if any(map(found_without_it, held_out[:RANGE_PHOTOS])):
        raise which_part("The scene was taken for the part, which is still found when it is painted out.")
    gaps = [
        pose_error(each.nearest_to(view.camera_from_board), view.camera_from_board, centre)
        for view, each in found.items()
    ]
    translation_error, rotation_error = np.median(gaps, axis=0).tolist() if gaps else (None, None)

    def limit(steps: Sequence[float]) -> float:
        reached = 1.0
        for times in steps:
            tried = [best(view, times) for view in list(found)[:RANGE_PHOTOS]]
            if not tried or not all(each and not each.rejection for each in tried):
                break
            reached = times
        return reached * locator.taught_distance

    nearest, farthest = progress.stretch(0.4, 1).map(limit, (NEARER, FURTHER), "Testing other distances")
    exact = translation_error is not None and translation_error < MAX_TRANSLATION_ERROR * model.frame.box.diagonal
    advice = []
    if inconsistent:
        advice.append(f"The other photos do not match {listed(inconsistent)}: {INCONSISTENT}")
    if any(each and each.ambiguous for each in results):
        advice.append(SIDES_ALIKE)
    elif missed := [view.photo.name for view in held_out if view not in found and view.photo.name not in inconsistent]:
        advice.append(
            f"The part was not found in {listed(missed)}. If all the photos show one part, unmoved on the board, take "
            "more from round there."
        )
    if found and not exact:
        advice.append("The markers and the part disagree. Lay the board flat, and check the camera's calibration.")
    good = exact and len(found) >= GOOD_SHARE * len(held_out)
    return PartVerdict(
        len(held_out), len(found), translation_error, rotation_error, nearest, farthest, tuple(advice), good
    )


def _as_if_further(image: Image, camera: Intrinsics, times: float) -> tuple[Image, Intrinsics]:
    """The photo as a lens `times` shorter would take it: the part is then as small as at `times` the distance."""
    if times == 1:
        return image, camera
    matrix = camera.matrix @ np.diag([1 / times, 1 / times, 1])
    image = cv2.GaussianBlur(image, (0, 0), times / 2) if times > 1 else image
    zoom = matrix @ np.linalg.inv(camera.matrix)
    return cv2.warpAffine(image, zoom[:2], camera.size), camera.resampled(camera.size, zoom)


def coverage_advice(model: PartModel) -> Iterator[str]:
    """Which sides the photos miss, and which photos gave little."""
    frame, names = model.frame, np.array(list(model.views))
    centre = frame.board_from_part.apply(frame.box.centre)
    directions = directions_from(centre, list(model.views.values()))
    x, y, z = (directions @ frame.board_from_part.rotation).T
    side_on = np.flatnonzero(np.abs(z) < np.sin(SIDE_ON))
    if len(side_on) < 2:
        yield "The photos hardly show the part's sides. Add some from lower down, all round."
    else:
        order = side_on[np.argsort(np.arctan2(y, x)[side_on])]
        angles = np.arctan2(y, x)[order]
        for place in np.flatnonzero(np.diff(angles, append=angles[0] + 2 * np.pi) > WIDEST_GAP)[:MAX_NAMED]:
            yield f"There is a gap between {names[order[place]]} and {names[order[(place + 1) % len(order)]]}. Fill it."
    if z.max() < np.sin(FROM_ABOVE):
        yield "No photo looks down on the part. Add a few from above, if it will be seen from there."
    if model.verdict and any(line.endswith(INCONSISTENT) for line in model.verdict.advice):
        return  # those gave little, and taking them again is no remedy
    eyes, shown = (
        (model.edges.eyes, model.edges.seen) if model.edges else ([s.eye for s in model.keyframes], model.reach)
    )
    rich = unit_vectors(eyes - centre)[np.count_nonzero(shown, axis=0) >= MIN_SHOWN]
    if poor := names[np.max(directions @ rich.T, axis=1, initial=0) < np.cos(np.radians(3))].tolist():
        yield f"Little of the part could be used in {listed(poor)}. Take them again: sharp, without glare, nearer."


def listed(names: Sequence[str]) -> str:
    more = f" and {len(names) - MAX_NAMED} more" if len(names) > MAX_NAMED else ""
    return ", ".join(names[:MAX_NAMED]) + more


FRONTAL = 0.6  # the cosine from which a photo should show a patch
MIN_EXPECTED = 40  # patches, for two photos to be compared
NEIGHBOURS = np.radians(40)
ALIKE, UNLIKE = 0.4, 0.15  # shares of those patches. Neighbours share over 0.8 of one part's, and under 0.1 of two
MIN_GROUP = 3  # photos, since fewer grow no patches of their own
MIN_PAIRS = 10  # of neighbours that disagree. Two arcs round one part may meet in a few poor ones


def inconsistent_views(draft: Draft) -> list[str]:
    """The names of stray photos. Raises `BadInput` if they are enough to have taught a second part into the first."""
    shares = _shares(draft)
    groups = connected_components(shares > ALIKE)[1]
    sizes, names = np.bincount(groups), np.array(draft.names)
    usual, inconsistent = groups == sizes.argmax(), []
    directions = directions_from(draft.box.centre, [keyframe.camera_from_board for keyframe in draft.keyframes])
    compared = (directions @ directions.T > np.cos(NEIGHBOURS)) & np.isfinite(shares)
    for group in np.flatnonzero(np.arange(len(sizes)) != sizes.argmax()):
        across = shares[compared & np.outer(groups == group, usual)]
        if len(across) and np.median(across) < UNLIKE:
            own = sorted(names[groups == group])
            if len(own) >= MIN_GROUP and len(across) >= MIN_PAIRS:
                raise BadInput(
                    f"The photos show two different parts, or one that was moved on the board: {listed(own)} do not "
                    f"match {listed(sorted(names[usual]))}. Remove one set, and teach it as a part of its own.",
                    PartCause.TWO_PARTS,
                )
            inconsistent += own
    return sorted(map(str, inconsistent))


def _shares(draft: Draft) -> Array:
    """(keyframes, keyframes): of the patches that one shows and the other faces, those both show. NaN if too few."""
    shown = (draft.matches[..., 5] > 0).astype(np.float32)
    faced = np.column_stack([draft.surface.facing(keyframe) > FRONTAL for keyframe in draft.keyframes]).astype(
        np.float32
    )
    expected, both = shown.T @ faced, shown.T @ (shown * faced)
    expected, both = expected + expected.T, both + both.T
    return both / np.where(expected >= MIN_EXPECTED, expected, np.nan)
