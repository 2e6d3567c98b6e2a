"""Trying a new model on photos that it has not seen."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import cv2
import numpy as np

from core.arrays import Image
from core.calibration.views import View
from core.geometry import Intrinsics
from core.geometry.measures import gap
from core.geometry.vectors import unit_vectors
from core.pose.candidates import Candidate, winners
from core.pose.locator import Picture
from core.pose.model import PartModel
from core.pose.seeds import directions_from
from core.pose.tracker import locator_for
from core.pose.verdict import Verdict
from core.progress import Progress

NEARER, FURTHER = (1 / 1.4, 1 / 2), (1.4, 2.0, 2.8)  # times the taught distance
RANGE_PHOTOS = 3
GOOD_SHARE = 0.8  # found, of the photos tested
GOOD_SHIFT = 0.01  # of the part's diagonal
WIDEST_GAP = np.radians(50)  # round the part, between photos
SIDE_ON, FROM_ABOVE = np.radians(65), np.radians(55)  # elevations below and above which a photo shows that
LEAST_SHOWN = 30  # patches in one photo
MOST_NAMED = 3
STRANGERS = "the part there is another one, or was moved, covered or blurred. Remove those photos."
SIDES_ALIKE = "The part looks the same from several sides, so its pose is in doubt. Mark one side."


def assess(model: PartModel, held_out: Sequence[View], progress: Progress, strangers: Sequence[str] = ()) -> Verdict:
    """`strangers` name the photos that are known to show something else."""
    locator = locator_for("", model)
    centre = model.frame.board_from_part.apply(model.frame.box.centre)

    def best(view: View, times: float = 1.0) -> Candidate | None:
        picture = Picture(*_as_if_further(view.photo.load(), model.camera, times))
        return next(iter(winners(locator.find(picture, 1))), None)

    results = progress.stretch(0, 0.4).map(best, held_out, "Testing on unseen photos")
    found = {view: each for view, each in zip(held_out, results, strict=True) if each and not each.doubt}
    gaps = [
        gap(each.nearest_to(view.camera_from_board), view.camera_from_board, centre) for view, each in found.items()
    ]
    shift, turn = np.median(gaps, axis=0).tolist() if gaps else (None, None)

    def limit(steps: Sequence[float]) -> float:
        reached = 1.0
        for times in steps:
            tried = [best(view, times) for view in list(found)[:RANGE_PHOTOS]]
            if not tried or not all(each and not each.doubt for each in tried):
                break
            reached = times
        return reached * locator.taught_distance

    nearest, farthest = progress.stretch(0.4, 1).map(limit, (NEARER, FURTHER), "Testing other distances")
    exact = shift is not None and shift < GOOD_SHIFT * model.frame.box.diagonal
    advice = []
    if strangers:
        advice.append(f"The other photos do not match {listed(strangers)}: {STRANGERS}")
    if any(each and each.contested for each in results):
        advice.append(SIDES_ALIKE)
    elif missed := [view.photo.name for view in held_out if view not in found and view.photo.name not in strangers]:
        advice.append(
            f"The part was not found in {listed(missed)}. If all the photos show one part, unmoved on the board, take "
            "more from round there."
        )
    if found and not exact:
        advice.append("The markers and the part disagree. Lay the board flat, and check the camera's calibration.")
    good = exact and len(found) >= GOOD_SHARE * len(held_out)
    return Verdict(len(held_out), len(found), shift, turn, nearest, farthest, tuple(advice), good)


def _as_if_further(image: Image, camera: Intrinsics, times: float) -> tuple[Image, Intrinsics]:
    """The photo as a lens `times` shorter would take it: the part is then as small as at `times` the distance."""
    if times == 1:
        return image, camera
    matrix = camera.matrix @ np.diag([1 / times, 1 / times, 1])
    image = cv2.GaussianBlur(image, (0, 0), times / 2) if times > 1 else image
    zoom = matrix @ np.linalg.inv(camera.matrix)
    return cv2.warpAffine(image, zoom[:2], camera.size), Intrinsics(camera.size, matrix, camera.distortion)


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
        turns = np.arctan2(y, x)[order]
        for place in np.flatnonzero(np.diff(turns, append=turns[0] + 2 * np.pi) > WIDEST_GAP)[:MOST_NAMED]:
            yield f"There is a gap between {names[order[place]]} and {names[order[(place + 1) % len(order)]]}. Fill it."
    if z.max() < np.sin(FROM_ABOVE):
        yield "No photo looks down on the part. Add a few from above, if it will be seen from there."
    if model.verdict and any(line.endswith(STRANGERS) for line in model.verdict.advice):
        return  # those gave little, and taking them again is no remedy
    eyes, shown = (model.edges.eyes, model.edges.seen) if model.edges else ([s.eye for s in model.shots], model.reach)
    rich = unit_vectors(eyes - centre)[np.count_nonzero(shown, axis=0) >= LEAST_SHOWN]
    if poor := names[np.max(directions @ rich.T, axis=1, initial=0) < np.cos(np.radians(3))].tolist():
        yield f"Little of the part could be used in {listed(poor)}. Take them again: sharp, without glare, nearer."


def listed(names: Sequence[str]) -> str:
    more = f" and {len(names) - MOST_NAMED} more" if len(names) > MOST_NAMED else ""
    return ", ".join(names[:MOST_NAMED]) + more
