"""Which taught views are nearest to a rotation: the paper's multiway tree over Euler angles, made exact.

The paper descends into the one cell that holds the query, which may be empty or lie beside the nearest view. Here each
node also keeps the box round its views' matrix entries. The distance between two matrices grows with the angle between
them and has no seams or poles, so opening the node with the nearest box, again and again, meets the views in order.
"""

from heapq import heappop, heappush

import numpy as np

from core.arrays import Array
from core.compiled import kernel

CELL = np.radians(20)
VIEWING_DIRECTION = 6  # where row 2 begins in a flattened rotation


class ViewIndex:
    def __init__(self, rotations: Array) -> None:
        """`rotations` is (n, 3, 3), each of a `camera_from_board`."""
        entries = np.asarray(rotations, float).reshape(-1, 9)
        branches = np.column_stack([_euler_angles(entries) // CELL, np.arange(len(entries))])
        nodes = [(0, np.arange(len(entries)))] if len(entries) else []  # level and views, breadth first
        children = []
        for level, views in nodes:
            first = len(nodes)
            if len(views) > 1:
                branch = branches[views, level]
                nodes += [(level + 1, views[branch == cell]) for cell in np.unique(branch)]
            children.append((first, len(nodes)))
        self._children = np.array(children, np.int64).reshape(-1, 2)
        self._views = np.array([views[0] for _, views in nodes], np.int64)
        self._boxes = np.array([(entries[v].min(axis=0), entries[v].max(axis=0)) for _, v in nodes]).reshape(-1, 2, 9)

    def nearest(self, rotation: Array, count: int = 1, any_roll: bool = False) -> Array:
        """Up to `count` indices, nearest first: by rotation or, with `any_roll`, by viewing direction alone."""
        query = np.array(rotation, float).reshape(9)
        return _search(self._children, self._views, self._boxes, query, VIEWING_DIRECTION if any_roll else 0, count)


def _euler_angles(entries: Array) -> Array:
    """The angles about y, x and z of R = Rz Ry Rx. The first two fix the viewing direction, so they branch first."""
    r00, _, _, r10, _, _, r20, r21, r22 = entries.T
    return np.column_stack([np.arctan2(-r20, np.hypot(r21, r22)), np.arctan2(r21, r22), np.arctan2(r10, r00)])


@kernel
def _search(children: Array, views: Array, boxes: Array, query: Array, first_entry: int, count: int) -> Array:
    nearest, found = np.empty(count, np.int64), 0
    waiting = [(0.0, root) for root in range(min(len(views), 1))]
    while waiting and found < count:
        _, node = heappop(waiting)
        first, last = children[node]
        if first == last:
            nearest[found] = views[node]
            found += 1
        for child in range(first, last):
            gap = 0.0
            for entry in range(first_entry, 9):
                gap += max(boxes[child, 0, entry] - query[entry], query[entry] - boxes[child, 1, entry], 0.0) ** 2
            heappush(waiting, (gap, child))
    return nearest[:found]
