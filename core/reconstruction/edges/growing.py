"""Growing a part's 3D edges from the edges traced in its photos."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from scipy.spatial import KDTree

from core.arrays import Array
from core.compiled import kernel
from core.geometry import row, suppression_order
from core.parts import DistanceField, Edgelets
from core.progress import Progress
from core.reconstruction.edges.stereo import settle, sweep
from core.reconstruction.edges.tracing import Tracing, Tracings
from core.reconstruction.patches.sparse_points import directions_from

NEIGHBOURS = 8
MIN_AGREEING = 2.6  # of the neighbours, by the sweep's count
MIN_SEEN = 4  # of a photo and its neighbours
MIN_STEP = 10.0  # grey levels, on average; fainter edges are grain, which the next part will not share
CURVED_PHOTOS = 5  # that an edgelet of the outline serves
KIN = 9  # nearest edgelets, among which one must carry on the same edge
EDGELETS_ACROSS = 90  # the part's diagonal
DEPTH_STEP = 1.5  # pixels' worth
BEYOND_SOLID = 2.5  # voxels


def grow_edges(tracings: Sequence[Tracing], solid: DistanceField, progress: Progress) -> Edgelets:
    traced, box = Tracings.of(tracings), solid.box
    directions = directions_from(box.centre, [each.keyframe.camera_from_board for each in tracings])
    by_nearness = np.argsort(-directions @ directions.T, axis=1)
    explained = np.zeros(len(traced.pixels), bool)
    steps, edgelets, seen = np.concatenate([each.steps for each in tracings]), [], []
    for home in progress.over(range(len(tracings)), "Finding its edges"):
        tracing, first = tracings[home], traced.layout[home, 3]
        keyframe, span = tracing.keyframe, tracing.keyframe.span(box)
        spacing = max(span / EDGELETS_ACROSS, 2.0)
        taken = explained[first : first + len(tracing.lines)]
        numbers = _spaced(tracing.lines, np.argsort(tracing.variances), taken, spacing, keyframe.camera.size)
        rays = keyframe.rays(tracing.lines[numbers, :2])
        rays /= np.linalg.norm(rays, axis=1, keepdims=True)
        distance = np.linalg.norm(box.centre - keyframe.eye)
        depths = distance + box.diagonal * np.arange(-0.5, 0.5, DEPTH_STEP / span)
        gaps = solid.distance((keyframe.eye + rays[:, None] * depths[:, None]).reshape(-1, 3)) / solid.step
        # Where the photos leave the depth open, as for an edge that runs the way the camera went, the surface decides.
        costs = np.where(gaps < BEYOND_SOLID, np.minimum(np.abs(gaps), 10) / 50, np.inf).reshape(len(rays), len(depths))
        own, shown = _grown(traced, by_nearness[home], first + numbers, rays, depths, costs)
        curved = np.count_nonzero(own[:, 2], axis=1) > 0
        explained[shown[(shown >= 0) & ~curved[:, None]]] = True  # each photo adds its own outlines
        shown[curved, CURVED_PHOTOS:] = -1
        clear = np.mean(steps[shown], axis=1, where=shown >= 0) > MIN_STEP
        edgelets.append(own[clear])
        seen.append(shown[clear][:, np.argsort(by_nearness[home])] >= 0)
    points, tangents, bulges = (np.ascontiguousarray(each) for each in np.concatenate(edgelets).transpose(1, 0, 2))
    edges = Edgelets(points, tangents, bulges, np.concatenate(seen), traced.eyes)
    return _ordered(edges, box.diagonal / EDGELETS_ACROSS) if len(points) > KIN else edges.where(slice(0))


def _ordered(edges: Edgelets, spacing: float) -> Edgelets:
    """Without sharp edgelets that stand alone, which are false matches, and spread over the part."""
    places = edges.on_surface
    apart, near = KDTree(places).query(places, range(2, KIN + 1))
    ways = (places[near] - places[:, None]) / np.maximum(apart, 1e-9)[..., None]
    in_line = np.abs(np.einsum("nki,ni->nk", ways, edges.tangents)) > 0.9
    in_line &= np.abs(np.einsum("nki,ni->nk", edges.tangents[near], edges.tangents)) > 0.7
    edges = edges.where(~edges.sharp | np.any(in_line & (apart < 3 * spacing), axis=1))
    return edges.where(suppression_order(edges.on_surface, edges.seen.sum(axis=1))) if len(edges.points) else edges


@kernel
def _spaced(lines: Array, order: Array, taken: Array, spacing: float, size: tuple[int, int]) -> Array:
    """Edge points, the clearest first, that are `spacing` along their edges from each other and from those `taken`."""
    blocked, chosen = np.zeros((size[1], size[0]), np.bool_), np.zeros(len(lines), np.bool_)
    for wanted in (True, False):
        for number in order:
            x, y, nx, ny = lines[number]
            if taken[number] != wanted or (not wanted and blocked[int(y + 0.5), int(x + 0.5)]):
                continue
            chosen[number] = not wanted
            for ahead in np.arange(0.5 - spacing, spacing, 0.5):
                for aside in (-0.6, 0.0, 0.6):
                    j, i = int(x - ahead * ny + aside * nx + 0.5), int(y + ahead * nx + aside * ny + 0.5)
                    blocked[min(max(i, 0), size[1] - 1), min(max(j, 0), size[0] - 1)] = True
    return np.flatnonzero(chosen)


@kernel
def _grown(
    traced: Tracings, views: Array, numbers: Array, rays: Array, depths: Array, costs: Array
) -> tuple[Array, Array]:
    """Edgelets (n, 3, 3) for edge points of the first of `views`, and their edge points (n, views) in each."""
    edgelets, shown, count = np.empty((len(numbers), 3, 3)), np.empty((len(numbers), len(views)), np.int64), 0
    for slot, number in enumerate(numbers):
        rough, agreeing = sweep(
            traced, views[0], number, row(rays, slot), depths, costs[slot], views[1 : NEIGHBOURS + 1]
        )
        if agreeing < MIN_AGREEING:
            continue
        edgelet, found = settle(traced, rough, views, NEIGHBOURS)
        if found[0] >= 0 and np.count_nonzero(found[: NEIGHBOURS + 1] >= 0) >= MIN_SEEN:
            for axis in range(3):
                for kind in range(3):
                    edgelets[count, kind, axis] = edgelet[kind][axis]
            for view in range(len(views)):
                shown[count, view] = found[view]
            count += 1
    return edgelets[:count], shown[:count]
