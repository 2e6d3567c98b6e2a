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
from core.motion.insertion.servo import moved, tool_jacobian

WIDTH, BEHIND, AHEAD = 0.04, 0.014, 0.008  # of what counts as the tip: to each side, and along the tool's axis
CONTRAST = 6.0  # grey levels a pixel at which an edge has half of its full strength
STEADY, SHARE = 0.3, 0.6  # a shown edge has this strength in this share of the photos
FEWEST, MOST = 20, 200  # points
SEARCH, SEARCH_STEP = 30, 2  # pixels
SEARCH_YAWS = np.radians([-3, -1.5, 0, 1.5, 3])
ACROSS = np.arange(-2.5, 2.6, 0.5)  # pixels to either side of where an edge is expected
ROUNDS = 4
OUTLIER = 0.5  # pixels
USUAL = np.array([0.003, 0.003, 0.0008, 0.03])  # how far a plug seems to sit off, in x, y, z and yaw
PIXEL_NOISE = 0.6  # of a point; more than it seems, since neighbours err alike
MIN_RIDGE, MIN_FOUND = 0.06, 0.5  # of an edge above its sides, and the share of the points that must show one


def edge_strength(image: Image) -> Array:
    """From 0 to 1. It hardly depends on the light, or on which side of an edge is the brighter."""
    slopes = cv2.magnitude(*(cv2.Scharr(image, cv2.CV_32F, dx, 1 - dx, scale=1 / 32) for dx in (1, 0)))
    slope = reduce(cv2.max, cv2.split(slopes))  # of the colour that shows it best
    return np.asarray(slope / (slope + CONTRAST))


def plug_edges(photos: Sequence[Image], camera: Intrinsics, tool_from_camera: Pose, landmarks: Array) -> Array:
    """(n, 4): points in the tool's frame, each with its normal's angle in the picture. Empty if the plug is hidden.

    The points are put on the plug's front, which is upright, faces the camera, and meets the landmarks as it enters.
    """
    middle, eye = landmarks.mean(axis=0), tool_from_camera.translation
    front = np.append((eye - middle)[:2], 0) / np.linalg.norm((eye - middle)[:2])

    def on_front(pixels: Array) -> Array:
        rays = camera.rays(pixels) @ tool_from_camera.rotation.T
        return eye + rays * ((middle - eye) @ front / (rays @ front))[:, None]

    strength, votes, turn = (np.zeros(camera.size[::-1], kind) for kind in (np.float32, int, np.complex64))
    for photo in photos:
        edges, shades = edge_strength(photo), grey(photo)
        slope = cv2.Scharr(shades, cv2.CV_32F, 1, 0) + 1j * cv2.Scharr(shades, cv2.CV_32F, 0, 1)
        strength, votes = strength + edges / len(photos), votes + (edges > STEADY)
        turn += edges * (slope / (np.abs(slope) + 1)) ** 2  # doubled, so that opposite slopes agree
    rows, columns = np.nonzero(votes >= SHARE * len(photos))
    pixels, angles = np.column_stack([columns, rows]), np.angle(turn[rows, columns]) / 2
    x, y, z = (on_front(pixels) - middle).T
    pixels, angles = (values[(np.hypot(x, y) < WIDTH) & (z > -BEHIND) & (z < AHEAD)] for values in (pixels, angles))
    if len(pixels) < FEWEST:
        return np.empty((0, 4))
    normals = np.column_stack([np.cos(angles), np.sin(angles)])
    offsets, ridges = _ridges(strength, pixels, normals)
    crest = np.flatnonzero((np.abs(offsets) <= 0.5) & (ridges > 2 * MIN_RIDGE))
    if len(crest) < FEWEST:
        return np.empty((0, 4))
    kept = crest[np.unique(np.linspace(0, len(crest) - 1, MOST).astype(int))]
    return np.column_stack([on_front((pixels + offsets[:, None] * normals)[kept]), angles[kept]])


class PlugEdges:
    def __init__(self, edges: Array, camera: Intrinsics, tool_from_camera: Pose) -> None:
        self._points, self._normals = edges[:, :3], np.column_stack([np.cos(edges[:, 3]), np.sin(edges[:, 3])])
        self._camera, self._camera_from_tool = camera, tool_from_camera.inverse()
        pixels = camera.project(self._camera_from_tool.apply(self._points))
        self._corner = (pixels.min(axis=0) - SEARCH - 5).clip(0, np.subtract(camera.size, 8)).astype(int)
        (left, top), (right, bottom) = self._corner, np.maximum(pixels.max(axis=0) + SEARCH + 5, self._corner + 8)
        self._window = np.s_[top : int(bottom), left : int(right)]

    def strength(self, image: Image) -> Array:
        """Of the edges round the tip. `locate` takes the mean of several."""
        return edge_strength(image[self._window])

    def locate(self, strength: Array) -> Pose | None:
        """`tool_from_plug`: how the plug seems to have moved since it was shown. None if it is not there."""
        shift = self._searched(strength)
        for _ in range(ROUNDS):
            pixels, jacobian = self._seen(shift)
            offsets, ridges = _ridges(strength, pixels, self._normals)
            weights = (ridges > MIN_RIDGE) / (1 + (offsets / OUTLIER) ** 2) / PIXEL_NOISE**2
            slopes = np.einsum("ni,nij->nj", self._normals, jacobian)
            firmness = slopes.T @ (weights[:, None] * slopes) + np.diag(USUAL**-2)
            shift = shift + np.linalg.solve(firmness, slopes.T @ (weights * offsets) - shift / USUAL**2)
        found = np.mean((ridges > MIN_RIDGE) & (np.abs(offsets) < 2 * OUTLIER))
        return moved(Pose.identity(), shift) if found >= MIN_FOUND else None

    def _searched(self, strength: Array) -> Array:
        """The x, y and yaw that put the points on the most edges, to a pixel or two."""
        ridges = cv2.GaussianBlur(strength, (0, 0), 1) - cv2.GaussianBlur(strength, (0, 0), 3)
        padded = np.pad(ridges.clip(max=MIN_RIDGE), SEARCH)  # a strong edge elsewhere must not outvote a faint one
        side = 2 * SEARCH + 1
        moves = np.lib.stride_tricks.sliding_window_view(padded, (side, side))[:, :, ::SEARCH_STEP, ::SEARCH_STEP]
        best, shift = -np.inf, np.zeros(4)
        for yaw in SEARCH_YAWS:
            pixels, jacobian = self._seen(np.array([0, 0, 0, yaw]))
            columns, rows = np.rint(pixels).astype(int).clip(0, np.subtract(strength.shape[::-1], 1)).T
            scores = moves[rows, columns].sum(axis=0)
            if scores.max() > best:
                by = SEARCH_STEP * np.array(np.unravel_index(scores.argmax(), scores.shape))[::-1] - SEARCH
                best, shift = scores.max(), np.array([*np.linalg.solve(jacobian.mean(axis=0)[:, :2], by), 0, yaw])
        return shift

    def _seen(self, shift: Array) -> tuple[Array, Array]:
        """The points' pixels (n, 2) in the window, and how those move (n, 2, 4) with the plug."""
        camera_from_plug = moved(self._camera_from_tool, shift)
        points = camera_from_plug.apply(self._points)
        jacobian = -self._camera.focal * tool_jacobian(points, camera_from_plug).reshape(-1, 2, 4)
        return self._camera.project(points) - self._corner, jacobian


def _ridges(strength: Array, pixels: Array, normals: Array) -> tuple[Array, Array]:
    """How far along each normal the strongest edge lies, and how much it stands out from both sides."""
    at = pixels[:, None] + ACROSS[:, None] * normals[:, None]
    profiles = sampled(strength, at[..., 0], at[..., 1])
    ridges = profiles.max(axis=1) - profiles[:, [0, -1]].max(axis=1)
    crests = np.maximum(profiles - (profiles.max(axis=1) - ridges / 2)[:, None], 0) + 1e-9
    return crests @ ACROSS / crests.sum(axis=1), ridges
