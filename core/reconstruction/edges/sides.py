"""Joining the two sides of a textureless part that was turned over between photos, by the edges that both show."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from scipy.spatial import KDTree

from core.arrays import Array
from core.errors import BadInput
from core.geometry import Pose, add_error
from core.parts import DistanceField, Edgelets, PartCause
from core.progress import Progress
from core.reconstruction.edges.draft import EdgeDraft
from core.reconstruction.patches.packing import propose_frame

YAWS = 24
ROUGH_EDGELETS, FINALISTS = 120, 12
ROUGH_REACHES, FINE_REACHES = (0.08, 0.05, 0.03, 0.02, 0.012), (0.012, 0.008, 0.005, 0.003, 0.003)  # of the diagonal
MIN_SHARED = 0.15  # of the turned side's edgelets
CLOSE_SECOND = 0.9  # of the best join's merit
ITSELF = 0.6  # of a side's edgelets that a rotation must lay on others, to be a symmetry
SAME_JOIN = 0.03  # of the diagonal


def joined_by_edges(
    first: EdgeDraft, own: Edgelets, turned: EdgeDraft, other: Edgelets, progress: Progress
) -> tuple[EdgeDraft, Edgelets]:
    """One draft and its edges, in the first side's frame."""
    join = _pose_between(first, own, turned, other, progress)
    voxels = np.argwhere(first.solid.filled)
    filled = np.zeros_like(first.solid.filled)
    places = join.inverse().apply(first.solid.origin + first.solid.step * voxels)
    filled[*voxels.T] = turned.solid.distance(places) < turned.solid.step / 2
    tracings = [
        replace(
            each, keyframe=replace(each.keyframe, camera_from_board=each.keyframe.camera_from_board @ join.inverse())
        )
        for each in turned.tracings
    ]
    solid = DistanceField.of(filled, first.solid.origin, first.solid.step)
    both = replace(first, solid=solid, views=first.views + turned.views, tracings=first.tracings + tracings)
    return both, own + other.moved(join)


class _Lines:
    """One side's sharp edgelets, for others to be laid on."""

    def __init__(self, edges: Edgelets, diagonal: float) -> None:
        self.edges, self._diagonal = edges.where(edges.sharp), diagonal
        self._tree = KDTree(self.edges.points)

    def _residuals(self, other: Edgelets, pose: Pose, reach: float) -> tuple[Array, Array, Array]:
        """Of the other's edgelets that lie along one of these: their positions and residuals, and its tangent."""
        places = pose.apply(other.points)
        apart, nearest = self._tree.query(places)
        tangents, residuals = self.edges.tangents[nearest], self.edges.points[nearest] - places
        residuals -= tangents * np.sum(residuals * tangents, axis=1, keepdims=True)
        near = (np.linalg.norm(residuals, axis=1) < reach * self._diagonal) & (apart < (reach + 0.012) * self._diagonal)
        near &= np.abs(np.sum(other.tangents @ pose.rotation.T * tangents, axis=1)) > 0.9
        return places[near], residuals[near], tangents[near]

    def shared(self, other: Edgelets, pose: Pose, reach: float = FINE_REACHES[-1]) -> float:
        return len(self._residuals(other, pose, reach)[0]) / len(other.points)

    def fitted(self, other: Edgelets, pose: Pose, reaches: tuple[float, ...]) -> Pose:
        """Iterative closest lines."""
        for reach in reaches:
            places, residuals, tangents = self._residuals(other, pose, reach)
            if len(places) < 6:
                break
            pivot, across = places.mean(axis=0), np.eye(3) - tangents[:, :, None] * tangents[:, None]
            arms = (places - pivot)[:, None] / self._diagonal
            jacobian = np.concatenate([np.cross(arms, across), across], axis=2).reshape(-1, 6)
            step = np.linalg.solve(jacobian.T @ jacobian + 1e-3 * np.eye(6), jacobian.T @ residuals.ravel())
            pose = Pose.from_rotvec(step[:3] / self._diagonal, pivot + step[3:]) @ Pose.from_translation(-pivot) @ pose
        return pose


def _pose_between(first: EdgeDraft, own: Edgelets, turned: EdgeDraft, other: Edgelets, progress: Progress) -> Pose:
    diagonal = first.solid.box.diagonal
    mine, theirs = _Lines(own, diagonal), _Lines(other, diagonal)
    few = theirs.edges.where(slice(ROUGH_EDGELETS))
    starts = list(_starts(first, turned)) if len(few.points) == ROUGH_EDGELETS and len(mine.edges.points) else []

    def score(join: Pose, edgelets: Edgelets, reach: float) -> float:
        beyond = first.solid.distance(join.apply(edgelets.points)) > 2 * first.solid.step
        return mine.shared(edgelets, join, reach) - 2 * float(beyond.mean())

    rough = [mine.fitted(few, start, ROUGH_REACHES) for start in progress.over(starts, "Joining the two sides")]
    rough.sort(key=lambda join: -score(join, few, ROUGH_REACHES[-1]))
    joins = [mine.fitted(theirs.edges, join, FINE_REACHES) for join in rough[:FINALISTS]]
    scores = np.array([score(join, theirs.edges, FINE_REACHES[-1]) for join in joins])
    if scores.max(initial=0) < MIN_SHARED:
        raise BadInput(
            "The two sides could not be joined: too few sharp edges show from both. "
            "Add photos from low down on both sides, or lay the part on its side instead of upside down.",
            PartCause.SIDES_NOT_JOINED,
        )
    best = joins[scores.argmax()]
    for competing in (join for join, each in zip(joins, scores, strict=True) if each > CLOSE_SECOND * scores.max()):
        alike = max(
            mine.shared(mine.edges, competing @ best.inverse()), theirs.shared(theirs.edges, best.inverse() @ competing)
        )
        if add_error(best, competing, few.points) > SAME_JOIN * diagonal and alike < ITSELF:
            raise BadInput(
                "The two sides fit together in more than one way. "
                "Lay the part on its side instead of upside down, so that more of it shows both times.",
                PartCause.SIDES_NOT_JOINED,
            )
    return best


def _starts(first: EdgeDraft, turned: EdgeDraft) -> Iterator[Pose]:
    """`first_from_turned` with the part on each of its other five sides, at every yaw."""
    mine, theirs = (propose_frame(side.solid.points()[0], side.table) for side in (first, turned))
    first_from_middle, turned_from_middle = (
        frame.board_from_part @ Pose.from_translation(frame.box.centre) for frame in (mine, theirs)
    )
    for tilt in np.pi / 2 * np.array([(2, 0, 0), (1, 0, 0), (-1, 0, 0), (0, 1, 0), (0, -1, 0)]):
        for yaw in np.arange(YAWS) * 2 * np.pi / YAWS:
            rotation = Pose.from_rotvec(tilt) @ Pose.from_rotvec((0, 0, yaw))
            yield first_from_middle @ rotation @ turned_from_middle.inverse()
