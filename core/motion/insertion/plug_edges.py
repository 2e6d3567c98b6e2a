"""Seeing the held plug, by the edges near its tip.

Plug and socket are measured through the same camera, so an error of hand-eye moves both alike, and cancels. What passes
behind the plug changes from one picture to the next, so the mean of their edges shows the plug's alone.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import reduce

import cv2
import numpy as np

from core.arrays import Array, Image
from core.geometry import Intrinsics, Pose
from core.imaging import grey, sampled
from core.motion.insertion.servo import displaced, tool_jacobian

TIP_RADIUS_M, TIP_BEHIND_M, TIP_AHEAD_M = 0.04, 0.014, 0.008  # of what counts as the tip
HALF_STRENGTH_GRADIENT = 6.0  # grey levels a pixel
MIN_STRENGTH, MIN_PHOTO_SHARE = 0.3, 0.6  # a taught edge has this strength in this share of the photos
MIN_POINTS, MAX_POINTS = 20, 200
SEARCH_RADIUS_PX, SEARCH_STEP_PX = 30, 2
SEARCH_YAWS_RAD = np.radians([-3, -1.5, 0, 1.5, 3])
PROFILE_PX = np.arange(-2.5, 2.6, 0.5)  # along the normal of where an edge is expected
ITERATIONS = 4
ROBUST_SCALE_PX = 0.5
PRIOR_SIGMA = np.array([0.003, 0.003, 0.0008, 0.03])  # of the plug's offset: m in x, y and z, and rad of yaw
NOISE_PX = 0.6  # of a point; more than it seems, since neighbours err alike
MIN_RIDGE, MIN_INLIER_RATIO = 0.06, 0.5  # the first is an edge's strength above its sides
SLIP_M, MIN_SLIP_PX = 0.0005, 0.9  # an edge can tell of such a slip if that moves it so far
MIN_EXPOSED, MIN_STILL_SHARE = 15, 0.35  # of those edges' points


def edge_strength(image: Image) -> Array:
    """From 0 to 1. It hardly depends on the light, or on which side of an edge is the brighter."""
    gradients = cv2.magnitude(*(cv2.Scharr(image, cv2.CV_32F, dx, 1 - dx, scale=1 / 32) for dx in (1, 0)))
    gradient = reduce(cv2.max, cv2.split(gradients))  # of the colour that shows it best
    return np.asarray(gradient / (gradient + HALF_STRENGTH_GRADIENT))


def plug_edges(photos: Sequence[Image], camera: Intrinsics, tool_from_camera: Pose, landmarks: Array) -> Array:
    """(n, 4): points in the tool's frame, each with its normal's angle in the picture. Empty if the plug is hidden.

    The points are put on the plug's front, which is upright, faces the camera, and meets the landmarks as it enters.
    """
    centre, eye = landmarks.mean(axis=0), tool_from_camera.translation
    front = np.append((eye - centre)[:2], 0) / np.linalg.norm((eye - centre)[:2])

    def on_front(pixels: Array) -> Array:
        rays = camera.rays(pixels) @ tool_from_camera.rotation.T
        return eye + rays * ((centre - eye) @ front / (rays @ front))[:, None]

    strength, votes, orientation = (np.zeros(camera.size[::-1], kind) for kind in (np.float32, int, np.complex64))
    for photo in photos:
        edges, shades = edge_strength(photo), grey(photo)
        gradient = cv2.Scharr(shades, cv2.CV_32F, 1, 0) + 1j * cv2.Scharr(shades, cv2.CV_32F, 0, 1)
        strength, votes = strength + edges / len(photos), votes + (edges > MIN_STRENGTH)
        orientation += edges * (gradient / (np.abs(gradient) + 1)) ** 2  # doubled, so that opposite gradients agree
    rows, columns = np.nonzero(votes >= MIN_PHOTO_SHARE * len(photos))
    pixels, angles = np.column_stack([columns, rows]), np.angle(orientation[rows, columns]) / 2
    x, y, z = (on_front(pixels) - centre).T
    pixels, angles = (
        values[(np.hypot(x, y) < TIP_RADIUS_M) & (z > -TIP_BEHIND_M) & (z < TIP_AHEAD_M)] for values in (pixels, angles)
    )
    if len(pixels) < MIN_POINTS:
        return np.empty((0, 4))
    normals = np.column_stack([np.cos(angles), np.sin(angles)])
    offsets, ridges = _ridges(strength, pixels, normals)
    crest = np.flatnonzero((np.abs(offsets) <= 0.5) & (ridges > 2 * MIN_RIDGE))
    if len(crest) < MIN_POINTS:
        return np.empty((0, 4))
    kept = crest[np.unique(np.linspace(0, len(crest) - 1, MAX_POINTS).astype(int))]
    return np.column_stack([on_front((pixels + offsets[:, None] * normals)[kept]), angles[kept]])


def exposed_edges(photos: Sequence[Image], seated: Image, camera: Intrinsics, tool_from_camera: Pose) -> Array:
    """Those of `plug_edges` that still show once it is seated, and that a slip along its axis would move."""
    edges = plug_edges(photos, camera, tool_from_camera, np.zeros((1, 3)))
    if len(edges):
        edges = edges[PlugEdges(edges, camera, tool_from_camera).telling_in(seated)]
    return edges if len(edges) >= MIN_EXPOSED else np.empty((0, 4))


class PlugEdges:
    def __init__(self, edges: Array, camera: Intrinsics, tool_from_camera: Pose) -> None:
        self._points, self._normals = edges[:, :3], np.column_stack([np.cos(edges[:, 3]), np.sin(edges[:, 3])])
        self._camera, self._camera_from_tool = camera, tool_from_camera.inverse()
        pixels = camera.project(self._camera_from_tool.apply(self._points))
        self._corner = (pixels.min(axis=0) - SEARCH_RADIUS_PX - 5).clip(0, np.subtract(camera.size, 8)).astype(int)
        (left, top), (right, bottom) = (
            self._corner,
            np.maximum(pixels.max(axis=0) + SEARCH_RADIUS_PX + 5, self._corner + 8),
        )
        self._window = np.s_[top : int(bottom), left : int(right)]

    def strength(self, image: Image) -> Array:
        """Of the edges round the tip. `locate` takes the mean of several."""
        return edge_strength(image[self._window])

    def locate(self, strength: Array) -> Pose | None:
        """`tool_from_plug`: how the plug seems to have moved since it was taught. None if it is not there."""
        offset = self._coarse_alignment(strength)
        for _ in range(ITERATIONS):
            pixels, jacobian = self._project(offset)
            offsets, ridges = _ridges(strength, pixels, self._normals)
            weights = (ridges > MIN_RIDGE) / (1 + (offsets / ROBUST_SCALE_PX) ** 2) / NOISE_PX**2
            normal_jacobian = np.einsum("ni,nij->nj", self._normals, jacobian)
            information = normal_jacobian.T @ (weights[:, None] * normal_jacobian) + np.diag(PRIOR_SIGMA**-2)
            offset = offset + np.linalg.solve(
                information, normal_jacobian.T @ (weights * offsets) - offset / PRIOR_SIGMA**2
            )
        inlier_ratio = np.mean((ridges > MIN_RIDGE) & (np.abs(offsets) < 2 * ROBUST_SCALE_PX))
        return displaced(Pose.identity(), offset) if inlier_ratio >= MIN_INLIER_RATIO else None

    def telling_in(self, image: Image) -> Array:
        """Which points are where they were taught, on edges that a slip would move."""
        pixels, jacobian = self._project(np.zeros(4))
        offsets, ridges = _ridges(self.strength(image), pixels, self._normals)
        moves = SLIP_M * np.abs(np.sum(self._normals * jacobian[:, :, 2], axis=1))
        return (ridges > 2 * MIN_RIDGE) & (np.abs(offsets) < ROBUST_SCALE_PX) & (moves > MIN_SLIP_PX)

    def have_moved(self, tool_from_plug: Pose, before: Image, after: Image) -> bool:
        """Whether the edges that one picture shows are gone from their places in the other."""
        pixels = self._project(np.append(tool_from_plug.translation, tool_from_plug.rotvec[2]))[0]
        offsets, ridges = _ridges(self.strength(before), pixels, self._normals)
        shown = ridges > MIN_RIDGE
        moves, ridges = _ridges(self.strength(after), pixels + offsets[:, None] * self._normals, self._normals)
        still = shown & (ridges > MIN_RIDGE) & (np.abs(moves) < MIN_SLIP_PX)
        return bool(shown.sum() >= MIN_EXPOSED / 2 and still.sum() < MIN_STILL_SHARE * shown.sum())

    def _coarse_alignment(self, strength: Array) -> Array:
        """The x, y and yaw that put the points on the most edges, to a pixel or two."""
        ridges = cv2.GaussianBlur(strength, (0, 0), 1) - cv2.GaussianBlur(strength, (0, 0), 3)
        padded = np.pad(
            ridges.clip(max=MIN_RIDGE), SEARCH_RADIUS_PX
        )  # a strong edge elsewhere must not outvote a faint one
        side = 2 * SEARCH_RADIUS_PX + 1
        moves = np.lib.stride_tricks.sliding_window_view(padded, (side, side))[:, :, ::SEARCH_STEP_PX, ::SEARCH_STEP_PX]
        best, offset = -np.inf, np.zeros(4)
        for yaw in SEARCH_YAWS_RAD:
            pixels, jacobian = self._project(np.array([0, 0, 0, yaw]))
            columns, rows = np.rint(pixels).astype(int).clip(0, np.subtract(strength.shape[::-1], 1)).T
            scores = moves[rows, columns].sum(axis=0)
            if scores.max() > best:
                by = SEARCH_STEP_PX * np.array(np.unravel_index(scores.argmax(), scores.shape))[::-1] - SEARCH_RADIUS_PX
                best, offset = scores.max(), np.array([*np.linalg.solve(jacobian.mean(axis=0)[:, :2], by), 0, yaw])
        return offset

    def _project(self, offset: Array) -> tuple[Array, Array]:
        """The points' pixels (n, 2) in the window, and how those move (n, 2, 4) with the plug."""
        camera_from_plug = displaced(self._camera_from_tool, offset)
        points = camera_from_plug.apply(self._points)
        jacobian = -self._camera.focal * tool_jacobian(points, camera_from_plug).reshape(-1, 2, 4)
        return self._camera.project(points) - self._corner, jacobian


def _ridges(strength: Array, pixels: Array, normals: Array) -> tuple[Array, Array]:
    """How far along each normal the strongest edge lies, and how much it stands out from both sides."""
    at = pixels[:, None] + PROFILE_PX[:, None] * normals[:, None]
    profiles = sampled(strength, at[..., 0], at[..., 1])
    ridges = profiles.max(axis=1) - profiles[:, [0, -1]].max(axis=1)
    crests = np.maximum(profiles - (profiles.max(axis=1) - ridges / 2)[:, None], 0) + 1e-9
    return crests @ PROFILE_PX / crests.sum(axis=1), ridges
