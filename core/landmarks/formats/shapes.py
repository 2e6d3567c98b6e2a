"""Sorting loose points into instances, for programs in which each landmark is a shape of its own."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from core.arrays import Array
from core.landmarks.formats.label_file import HALF_PX, Instance, Reading, invalid
from core.landmarks.labels import MAX_INSTANCES

BOX_MARGIN_RATIO = 0.05  # of its longer side, since a corner is often clicked just outside its box
MAX_PAIRS = 100_000  # of a point and a box


@dataclass(frozen=True, eq=False)
class Shape:
    kind: str  # "point", "rectangle", or one that is not read
    label: str
    points: Array  # (n, 2), from the picture's corner
    group: str | None = None
    hidden: bool = False

    def holds(self, point: Shape) -> bool:
        low, high = self.points.min(axis=0), self.points.max(axis=0)
        margin = BOX_MARGIN_RATIO * (high - low).max()
        return bool(np.all((low - margin <= point.points) & (point.points <= high + margin)))


def instances_of(shapes: Sequence[Shape], source: str, reading: Reading) -> list[Instance] | None:
    """By their groups, or else by the rectangles round them. None if there are shapes, but no points."""
    points, boxes = ([shape for shape in shapes if shape.kind == kind] for kind in ("point", "rectangle"))
    if len(boxes) > MAX_INSTANCES or len(boxes) * len(points) > MAX_PAIRS:
        raise invalid(f"{source} has too many rectangles. Remove them, and give each instance its own group_id.")
    groups = defaultdict(list)
    for point in points:
        groups[point.group].append(point)
    ungrouped = {*groups.pop(None, []), *boxes}
    instances = [*groups.values(), *_by_boxes([shape for shape in shapes if shape in ungrouped], source)]
    if any(map(_repeats, instances)):
        raise invalid(f"{source} has a label twice in one instance. Give each its own group_id or rectangle.")

    filled = [box for box in boxes if any(map(box.holds, points))]
    if any(box not in filled and box.label in {other.label for other in filled} for box in boxes):
        raise invalid(f"{source} has a rectangle with no points in it, which would be learnt as background. Add them.")
    for shape in shapes:
        if shape.kind != "point" and shape not in filled:
            reading.note(f"Only points are read, so each {shape.kind[:30]} was skipped in", source)
    if shapes and not points:
        return None
    return [{one.label: tuple(one.points[0] - HALF_PX) for one in some if not one.hidden} for some in instances]


def _by_boxes(shapes: Sequence[Shape], source: str) -> list[list[Shape]]:
    points, boxes = ([shape for shape in shapes if shape.kind == kind] for kind in ("point", "rectangle"))
    holders = {point: [box for box in boxes if box.holds(point)] for point in points}
    if not all(holders.values()) or not points:
        return [points] if points else []
    if all(len(some) == 1 for some in holders.values()):
        return list(filter(None, ([point for point in points if holders[point] == [box]] for box in boxes)))
    for order in (shapes, shapes[::-1]):  # where boxes overlap, each was drawn just before or just after its points
        runs: list[list[Shape]] = []
        for shape in order if order[0] in boxes else ():
            if shape in boxes:
                runs.append([])
            runs[-1].append(shape)
        if runs and all(rest and not _repeats(rest) and all(map(box.holds, rest)) for box, *rest in runs):
            return [rest for _, *rest in runs]
    if _repeats(points):
        raise invalid(f"{source} has points that lie in two rectangles. Give each instance its own group_id.")
    return [points]


def _repeats(points: Sequence[Shape]) -> bool:
    return len({point.label for point in points}) < len(points)
