"""Working out where loose codes lie on the table from photos that show several at once."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

import cv2
import numpy as np
from natsort import natsorted

from core.arrays import Array
from core.calibration.boards.code_fit import ANCHORS
from core.calibration.boards.kinds import LooseBoard
from core.geometry import Intrinsics
from core.imaging import apply_homography

Seen = Mapping[str, Array]  # of one photo: the pixels (4, 2) of each code's anchors
MAX_CODES = 100
MAX_ITERATIONS = 30
CONVERGED = 2e-6  # metres or radians
LENS_TERMS = 8  # fx fy cx cy k1 k2 p1 p2, in the order of OpenCV's derivatives


def estimate_layout(board: LooseBoard, photos: Sequence[Seen], camera: Intrinsics, *, lens_known: bool) -> LooseBoard:
    """`board` with the layout of the codes that the photos link together.

    The first code keeps its place in any earlier layout, so that the board's frame lasts; or else it is the origin.
    Unless `lens_known`, `camera` is only a first guess, and the lens is adjusted along with the layout.
    """
    anchors = ANCHORS * board.code_mm / 1000
    places = _grown([{name: camera.rays(pixels)[:, :2] for name, pixels in seen.items()} for seen in photos], anchors)
    names = natsorted(places)
    if len(names) > 1:
        linking = [known for seen in photos if len(known := {n: seen[n] for n in seen if n in places}) > 1]
        places = _adjusted(places, linking, anchors, camera, lens_known)
    layout = {}
    for name in names:
        first = next((earlier for earlier in board.layout if earlier in places), names[0])
        x, y, degrees = board.layout.get(first, (0, 0, 0))
        offset, rotation = places[name] - places[first], np.radians(degrees) - places[first][2]
        x, y = _moved(1000 * offset[:2], np.array([x, y, rotation])).tolist()
        layout[name] = x, y, float((degrees + np.degrees(offset[2]) + 180) % 360 - 180)
    return board.model_copy(update={"layout": layout})


def _grown(photos: Sequence[Seen], anchors: Array) -> dict[str, Array]:
    """First places (x, y, angle), spreading from the code seen most: those placed rectify a photo for the next."""
    counts = Counter(name for seen in photos for name in seen)
    places = {name: np.zeros(3) for name, _ in counts.most_common(1)}
    while len(places) < MAX_CODES:
        guesses = defaultdict(list)
        for seen in photos:
            placed = [name for name in seen if name in places]
            if 0 < len(placed) < len(seen):
                flat = np.vstack([_moved(anchors, places[name]) for name in placed])
                to_table = cv2.findHomography(np.vstack([seen[name] for name in placed]), flat)[0]
                for name in seen.keys() - places.keys():
                    guesses[name].append(apply_homography(to_table, seen[name]))
        if not guesses:
            break
        for name in sorted(guesses)[: MAX_CODES - len(places)]:
            places[name] = _place_of(anchors, np.median(guesses[name], axis=0))
    return places


def _adjusted(
    places: Mapping[str, Array], photos: Sequence[Seen], anchors: Array, camera: Intrinsics, lens_known: bool
) -> dict[str, Array]:
    """Bundle adjustment. Each photo's pose is solved and projected out, so the cost grows only with their number."""
    numbers = {name: n for n, name in enumerate(places)}
    layout = np.array(list(places.values()))
    free = slice(3, layout.size + (0 if lens_known else LENS_TERMS))  # the first code stays put
    for _ in range(MAX_ITERATIONS):
        rows = [_linearised(seen, [numbers[name] for name in seen], layout, anchors, camera) for seen in photos]
        typical = max(float(np.median(np.abs(np.concatenate([residuals for residuals, _, _ in rows])))), 0.02)
        normal, gradient = np.zeros((layout.size + LENS_TERMS,) * 2), np.zeros(layout.size + LENS_TERMS)
        for residuals, by_pose, by_rest in rows:
            weights = 1 / np.sqrt(1 + (residuals / (4 * typical)) ** 2)
            basis = np.linalg.qr(by_pose * weights[:, None])[0]
            reduced = by_rest * weights[:, None]
            reduced -= basis @ (basis.T @ reduced)
            normal += reduced.T @ reduced
            gradient += reduced.T @ (residuals * weights)
        step = np.zeros_like(gradient)
        step[free] = np.linalg.solve((normal + np.diag(1e-9 * np.diag(normal) + 1e-9))[free, free], gradient[free])
        layout += step[: layout.size].reshape(-1, 3)
        if not lens_known:
            fx, fy, cx, cy, *distortion = step[layout.size :]
            matrix = camera.matrix + np.array([[fx, 0, cx], [0, fy, cy], [0, 0, 0]])
            camera = Intrinsics(camera.size, matrix, camera.distortion + np.append(distortion, 0))
        if np.abs(step[: layout.size]).max() < CONVERGED:
            break
    return dict(zip(places, layout, strict=True))


def _linearised(
    seen: Seen, numbers: Sequence[int], layout: Array, anchors: Array, camera: Intrinsics
) -> tuple[Array, Array, Array]:
    """One photo's residuals in pixels, and their Jacobians by its pose and by the layout and lens."""
    points = np.zeros((4 * len(numbers), 3))
    points[:, :2] = np.vstack([_moved(anchors, layout[n]) for n in numbers])
    pixels, lens = np.vstack(list(seen.values())), (camera.matrix, camera.distortion)
    _, rotation, translation = cv2.solvePnP(points, pixels, *lens)
    projected, derivatives = cv2.projectPoints(points, rotation, translation, *lens)
    by_spot = (derivatives[:, 3:6] @ cv2.Rodrigues(rotation)[0][:, :2]).reshape(-1, 4, 2, 2)
    by_rest = np.zeros((len(derivatives), layout.size + LENS_TERMS))
    by_rest[:, layout.size :] = derivatives[:, 6 : 6 + LENS_TERMS]
    for at, n in enumerate(numbers):
        tangent = _moved(anchors, np.array([0, 0, layout[n, 2] + np.pi / 2]))
        block = np.concatenate([by_spot[at], by_spot[at] @ tangent[..., None]], axis=2)
        by_rest[8 * at : 8 * at + 8, 3 * n : 3 * n + 3] = block.reshape(8, 3)
    return (pixels - projected.reshape(-1, 2)).ravel(), derivatives[:, :6], by_rest


def _moved(flat: Array, place: Array) -> Array:
    cosine, sine = np.cos(place[2]), np.sin(place[2])
    return flat @ np.array([[cosine, sine], [-sine, cosine]]) + place[:2]


def _place_of(anchors: Array, flat: Array) -> Array:
    """The place that takes the anchors nearest to `flat`."""
    own, there = ((points - points.mean(axis=0)) @ [1, 1j] for points in (anchors, flat))
    rotation = np.angle(np.vdot(own, there))
    return np.append(flat.mean(axis=0) - _moved(anchors.mean(axis=0), np.array([0, 0, rotation])), rotation)
