"""Where in space the landmarks are that were clicked in posed photos of one scene."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import numpy as np
from scipy.optimize import linear_sum_assignment

from core.arrays import Array
from core.errors import BadInput
from core.geometry import Intrinsics, Pose, unit_vectors
from core.landmarks.causes import LandmarkCause
from core.landmarks.labels import LabelledPhoto
from core.parts import ViewClick, clicked_point

CLICK_NOISE_PX = 0.7
NO_MATCH_M = 1.0  # the gap between two instances that show no landmark in common


def triangulated(photos: Sequence[LabelledPhoto], camera: Intrinsics, names: Sequence[str]) -> tuple[Array, Array]:
    """The points (instances, landmarks, 3), and the inverse covariance (instances, landmarks, 3, 3) of each.

    Raises `BadInput` unless every landmark of every instance has two clicks that agree.
    """
    posed = [(one, one.camera_from_board) for one in photos if one.camera_from_board]
    rays = [_rays(one.instances, pose, camera) for one, pose in posed]
    eyes = np.array([pose.inverse().translation for _, pose in posed])
    tracks = _tracks(rays, eyes)
    points, information = np.zeros((len(tracks), len(names), 3)), np.zeros((len(tracks), len(names), 3, 3))
    for number, track in enumerate(tracks):
        for landmark, name in enumerate(names):
            clicks = {
                n: ViewClick(posed[n][1], pixel)
                for n, instance in track.items()
                if np.isfinite(pixel := posed[n][0].instances[instance, landmark]).all()
            }
            where = " and ".join(posed[n][0].photo.name for n in list(clicks or track)[:2])
            if len(clicks) < 2:
                raise BadInput(
                    f"'{name}' of an instance in {where} is clicked in no second photo. Click it in one.",
                    LandmarkCause.TOO_FEW_LABELS,
                )
            ways = np.array([rays[n][track[n]][landmark] for n in clicks])
            _require_agreement(clicks, ways, camera, name, [one.photo.name for one, _ in posed])
            points[number, landmark], information[number, landmark] = _nearest_to(eyes[list(clicks)], ways, camera)
    return points, information


def _rays(instances: Array, camera_from_board: Pose, camera: Intrinsics) -> Array:
    """Unit directions in the board's axes, NaN where hidden."""
    ways = camera.rays(np.nan_to_num(instances)) @ camera_from_board.rotation
    ways = unit_vectors(ways).reshape(*instances.shape[:2], 3)
    return np.where(np.isnan(instances[..., :1]), np.nan, ways)


def _tracks(rays: Sequence[Array], eyes: Array) -> list[dict[int, int]]:
    """For each instance in the scene, its number in each photo. They need not have been clicked in the same order."""
    tracks: list[dict[int, int]] = []
    for photo in sorted(range(len(rays)), key=lambda photo: -len(rays[photo])):
        if not tracks:
            tracks = [{photo: instance} for instance in range(len(rays[photo]))]
            continue
        gaps = np.zeros((len(tracks), len(rays[photo])))
        for number, track in enumerate(tracks):
            first, instance = next(iter(track.items()))
            across = np.cross(rays[first][instance], rays[photo])
            apart = np.abs(across @ (eyes[photo] - eyes[first])) / (np.linalg.norm(across, axis=2) + 1e-12)
            gaps[number] = np.ma.masked_invalid(apart).mean(axis=1).filled(NO_MATCH_M)
        for number, instance in zip(*linear_sum_assignment(gaps), strict=True):
            tracks[number][photo] = instance
    return tracks


def _require_agreement(
    clicks: Mapping[int, ViewClick], ways: Array, camera: Intrinsics, name: str, photos: Sequence[str]
) -> None:
    """Each click against the one that sees the landmark most differently."""
    numbers = list(clicks)
    for own, other in zip(numbers, np.argmin(ways @ ways.T, axis=1), strict=True):
        partner = numbers[other]
        try:
            clicked_point(clicks[own], clicks[partner], camera)
        except BadInput as error:
            raise BadInput(
                f"'{name}' in {photos[own]} and {photos[partner]}: {error}", LandmarkCause.LABELS_INCONSISTENT
            ) from None


def _nearest_to(eyes: Array, ways: Array, camera: Intrinsics) -> tuple[Array, Array]:
    """The second round knows how far off each camera is, and trusts the nearer ones more."""
    across, distances = np.eye(3) - ways[:, :, None] * ways[:, None], np.ones(len(eyes))
    for _ in range(2):
        weighted = across * (camera.focal / (CLICK_NOISE_PX * distances[:, None, None])) ** 2
        point = np.linalg.solve(weighted.sum(axis=0), np.einsum("nij,nj->i", weighted, eyes))
        distances = np.linalg.norm(eyes - point, axis=1)
    return point, weighted.sum(axis=0)
