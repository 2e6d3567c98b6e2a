"""Bundle adjustment: the keyframes' poses and the patches' points, moved together to explain all matches."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from core.arrays import Array
from core.calibration import View
from core.compiled import kernel
from core.geometry import Box, Intrinsics, Pose, Vector, packed_intrinsics, row, transform
from core.parts import Keyframe
from core.pose import SHARED_ERROR, TOLERANCE, add_match, apply_twist, pixel_jacobian, residuals_of
from core.reconstruction.patches.sparse_points import Seeds

STEPS = 4
SEED_SIGMA = 0.15  # pixels of the shrunken photo
MAX_SEEDS = 4000
GANTRY_SIGMA = 0.3  # pixels: how far a robot's pose may be out, at the corners of the part's box
NEAREST_ANCHOR = 0.2  # of the box's diagonal, in front of the camera
MIN_MARKER_SIGMA = 0.02  # pixels


@dataclass(frozen=True, eq=False)
class Anchors:
    """Points that may not move, and the rays on which one view saw them. They tie the part to the board."""

    points: Array  # (n, 3)
    rays: Array  # (n, 3) in the camera's frame
    sigma: float  # radians

    @staticmethod
    def of(view: View, camera: Intrinsics, box: Box) -> Anchors:
        if view.markers is None:
            rays = view.camera_from_board.apply(box.corners)
            if rays[:, 2].min() < NEAREST_ANCHOR * box.diagonal:  # a box round a whole room reaches behind the camera
                rays = Box.around(np.array([[0, 0, box.diagonal]]), box.diagonal / 4).corners
            return Anchors(view.camera_from_board.inverse().apply(rays), rays, GANTRY_SIGMA / camera.focal)
        points, pixels = view.markers.points, view.markers.pixels
        residuals = camera.project(view.camera_from_board.apply(points)) - pixels
        sigma = max(np.sqrt(np.sum(residuals**2) / max(residuals.size - 6, 1)), MIN_MARKER_SIGMA)
        return Anchors(points, camera.rays(pixels), sigma / camera.focal)

    def matches_in(self, keyframe: Keyframe) -> Array:
        weight = 1 / (self.sigma * keyframe.camera.focal) ** 2
        return np.column_stack(
            [keyframe.camera.project(self.rays), np.tile([weight, 0, weight, 1], (len(self.rays), 1))]
        )


def steadied(views: Sequence[View], camera: Intrinsics, seeds: Seeds) -> list[View]:
    """Views that agree on their seeds, where a rough hand-eye or a bent board had them pixels apart."""
    seeds = seeds.where(np.random.default_rng(0).permutation(len(seeds.points))[:MAX_SEEDS])
    numbers, slots = np.nonzero(np.isfinite(seeds.observations[..., 0]))
    frame_results, weight = seeds.observations[numbers, slots], (SEED_SIGMA * seeds.shrink) ** -2
    matches = np.zeros((len(seeds.points), len(views), 6))
    matches[numbers, frame_results[:, 0].astype(int)] = np.c_[
        frame_results[:, 1:], np.tile([weight, 0, weight, 1], (len(frame_results), 1))
    ]
    middle = Box(*np.quantile(seeds.points, [0.1, 0.9], axis=0))
    sigma = 3 * seeds.residual * seeds.shrink / camera.focal
    anchors = [replace(Anchors.of(view, camera, middle), sigma=sigma) for view in views]
    keyframes, points = [Keyframe(np.zeros((0, 0)), camera, view.camera_from_board) for view in views], seeds.points
    for _ in range(2):
        keyframes, points = adjust(keyframes, anchors, points, matches)
    return [replace(v, camera_from_board=s.camera_from_board) for v, s in zip(views, keyframes, strict=True)]


def adjust(
    keyframes: Sequence[Keyframe], anchors: Sequence[Anchors], points: Array, matches: Array
) -> tuple[list[Keyframe], Array]:
    """`matches` is (points, keyframes, 6). Where false matches make it diverge, the poses stay as they were given."""
    try:
        with np.errstate(invalid="raise", over="raise"):
            return _gauss_newton(keyframes, anchors, points, matches)
    except (ValueError, FloatingPointError):  # also a singular system, and a pose that is no longer one
        return list(keyframes), points


def _gauss_newton(
    keyframes: Sequence[Keyframe], anchors: Sequence[Anchors], points: Array, matches: Array
) -> tuple[list[Keyframe], Array]:
    """With the points eliminated by Schur's complement."""
    points, centre = points.copy(), tuple(points.mean(axis=0))
    poses = np.array([keyframe.camera_from_board.matrix for keyframe in keyframes])
    lenses = [packed_intrinsics(keyframe.camera) for keyframe in keyframes]
    shown = [np.flatnonzero(matches[:, view, 5] > 0) for view in range(len(keyframes))]
    fixed = [own.matches_in(keyframe) for own, keyframe in zip(anchors, keyframes, strict=True)]
    for _ in range(STEPS):
        # Normal equations: [views, links; links^T, spots] [view steps; point steps] = [view slopes; point slopes]
        views, view_gradients = np.zeros((len(keyframes), 6, len(keyframes), 6)), np.zeros((len(keyframes), 6))
        point_blocks, point_gradients = np.tile(np.eye(3), (len(points), 1, 1)), np.zeros((len(points), 3))
        links = np.zeros((len(points), 3, len(keyframes), 6))
        for view, (lens, pose, own) in enumerate(zip(lenses, poses, shown, strict=True)):
            blocks, gradients = _blocks(lens, pose, centre, anchors[view].points, fixed[view], False)
            views[view, :, view], view_gradients[view] = blocks.sum(axis=0), gradients.sum(axis=0)
            blocks, gradients = _blocks(lens, pose, centre, points[own], matches[own, view], True)
            views[view, :, view] += blocks.sum(axis=0)
            view_gradients[view] += gradients.sum(axis=0)
            # Moving a point does to its pixel what the same shift of the whole part does.
            rotation = pose[:3, :3]
            links[own, :, view] = rotation.T @ blocks[:, 3:]
            point_blocks[own] += rotation.T @ blocks[:, 3:, 3:] @ rotation
            point_gradients[own] += gradients[:, 3:] @ rotation
        roots = np.linalg.inv(np.linalg.cholesky(point_blocks))
        whitened = (roots @ links.reshape(len(points), 3, -1)).reshape(3 * len(points), -1)
        pulls = (roots @ point_gradients[..., None]).ravel()
        reduced = views.reshape(6 * len(keyframes), -1) - whitened.T @ whitened
        steps = np.linalg.solve(reduced, view_gradients.ravel() - pulls @ whitened)
        points += (roots.transpose(0, 2, 1) @ (pulls - whitened @ steps).reshape(-1, 3, 1))[..., 0]
        for pose, step in zip(poses, steps.reshape(-1, 6), strict=True):
            apply_twist(pose, transform(pose, centre), step)
    return [
        replace(s, camera_from_board=Pose.from_matrix(pose)) for s, pose in zip(keyframes, poses, strict=True)
    ], points


@kernel
def _blocks(
    lens: Array, pose: Array, centre: Vector, points: Array, matches: Array, robust: bool
) -> tuple[Array, Array]:
    """Each match's share of one view's normal equations."""
    blocks, gradients = np.zeros((len(points), 6, 6)), np.zeros((len(points), 6))
    residuals, jacobian = np.empty((len(points), 3)), np.empty((2, 6))
    typical = residuals_of(lens, pose, points, matches, residuals)
    for index in range(len(points)):
        weight = (
            1 / (1 + residuals[index, 2] / (TOLERANCE * typical)) / (SHARED_ERROR * max(typical, 1)) if robust else 1
        )
        pixel_jacobian(lens[0], transform(pose, row(points, index)), transform(pose, centre), jacobian)
        add_match(jacobian, matches[index], residuals[index], weight, blocks[index], gradients[index])
    return blocks, gradients
