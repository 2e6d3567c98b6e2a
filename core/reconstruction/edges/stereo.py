"""From an edge point in one photo to a 3D edgelet.

An edgelet with axis point c, tangent t and radius r touches the plane of each photo's edge point: with that plane's
normal m turned outwards and its camera at e, m . t = 0 and m . (e - c) = r. Both are linear.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from core.arrays import Array
from core.compiled import kernel
from core.geometry import Vector, along, cross, dot, project, row, tangents, transform, unit
from core.parts import MIN_SLANT, outline_point
from core.pose import invert
from core.reconstruction.edges.tracing import Tracings

SLANTS = np.radians(np.arange(-66, 67, 6))  # of an edgelet, out of the picture's plane
MAX_ASKEW = np.radians(13)
CURVED_COST = 0.7  # in photos that agree: a radius can explain one more by chance
NEAR_PHOTOS = 3  # a curved surface is a cylinder only for a short way, so photos beyond these count for little
# In pixels:
SWEEP_RESIDUAL_PX, MAX_RESIDUAL_PX = 1.3, 0.6
MAX_SLIDE = 20.0  # of an outline, between neighbouring photos
MAX_RADIUS = 350.0
PRIOR_RADIUS_PX, PRIOR_SIGMA_PX = 60.0, 8.0  # weak priors, which hold what the photos leave open
NO_BULGE = (0.0, 0.0, 0.0)


class Edgelet(NamedTuple):
    point: Vector
    tangent: Vector
    bulge: Vector


@kernel
def _nearest(traced: Tracings, view: int, point: Vector) -> tuple[int, float]:
    """The edge point of a photo that is nearest to a 3D point's pixel, and how near."""
    x, y = project(traced.lenses[view], traced.poses[view], point)
    width, height = traced.layout[view, 1], traced.layout[view, 2]
    if not (0 <= x < width - 1 and 0 <= y < height - 1):
        return 0, np.inf
    number = traced.layout[view, 3] + traced.nearest[traced.layout[view, 0] + int(y + 0.5) * width + int(x + 0.5)]
    return number, np.sqrt((traced.pixels[number, 0] - x) ** 2 + (traced.pixels[number, 1] - y) ** 2)


@kernel
def sweep(
    traced: Tracings, home: int, number: int, ray: Vector, depths: Array, costs: Array, neighbours: Array
) -> tuple[Edgelet, float]:
    """The edgelet on an edge point's unit `ray` that most neighbours agree with, and about how many do."""
    eye, plane = row(traced.eyes, home), row(traced.planes, number)
    flat = cross(plane, ray)
    cosines, sines = np.cos(SLANTS), np.sin(SLANTS)
    hits = np.empty((len(neighbours), 4))  # pixels missed by; slide for each pixel of radius; the plane's two slopes
    best, best_score = Edgelet(eye, flat, NO_BULGE), 0.0
    for step in range(len(depths)):
        if costs[step] == np.inf:
            continue
        point, pixel, count = along(eye, ray, depths[step]), depths[step] / traced.lenses[home, 0], 0
        for view in neighbours:
            other, apart = _nearest(traced, view, point)
            if apart < MAX_SLIDE:
                normal = row(traced.planes, other)
                sign = np.copysign(1.0, dot(normal, plane))
                residual = sign * dot(normal, along(row(traced.eyes, view), point, -1.0)) / pixel
                if apart < abs(residual) + SWEEP_RESIDUAL_PX:
                    hits[count, 0], hits[count, 1] = residual, 1 - sign * dot(normal, plane)
                    hits[count, 2], hits[count, 3], count = dot(normal, flat), dot(normal, ray), count + 1
        if count - costs[step] <= best_score:
            continue
        for trial in range(-1, count):
            radius = 0.0 if trial < 0 else hits[trial, 0] / (hits[trial, 1] + 1e-9)
            if trial >= 0 and not (abs(hits[trial, 0]) > MAX_RESIDUAL_PX and abs(radius) < MAX_RADIUS):
                continue
            cost = costs[step] + (0.0 if trial < 0 else CURVED_COST)
            if _agreement(hits, count, radius, 0.0, 0.0) - cost <= best_score:
                continue
            for slant in range(len(SLANTS)):
                score = _agreement(hits, count, radius, cosines[slant], sines[slant]) - cost - 0.1 * sines[slant] ** 2
                if score > best_score:
                    tangent = along(along(NO_BULGE, flat, cosines[slant]), ray, sines[slant])
                    bulge = along(NO_BULGE, plane, radius * pixel)
                    best, best_score = Edgelet(along(point, bulge, -1.0), tangent, bulge), score
    return best, best_score


@kernel
def _agreement(hits: Array, count: int, radius: float, cosine: float, sine: float) -> float:
    total = 0.0
    for hit in range(count):
        residual = (hits[hit, 0] - radius * hits[hit, 1]) / SWEEP_RESIDUAL_PX
        askew = (cosine * hits[hit, 2] + sine * hits[hit, 3]) / MAX_ASKEW
        total += max(1 - residual * residual, 0.0) * max(1 - askew * askew, 0.0)
    return total


@kernel
def observations(traced: Tracings, edgelet: Edgelet, views: Array, tolerance: float) -> Array:
    """For each of `views`, the number of the edge point that shows the edgelet, or -1."""
    numbers = np.full(len(views), -1)
    for slot, view in enumerate(views):
        eye = row(traced.eyes, view)
        point = outline_point(edgelet.point, edgelet.tangent, edgelet.bulge, eye)
        number, apart = _nearest(traced, view, point)
        way, plane = unit(along(point, eye, -1.0)), row(traced.planes, number)
        slant = np.sqrt(max(1 - dot(way, edgelet.tangent) ** 2, 0.0))
        near = apart < tolerance + 0.8 and abs(dot(plane, way)) * traced.lenses[view, 0] < tolerance
        if near and slant > MIN_SLANT and abs(dot(plane, edgelet.tangent)) < MAX_ASKEW * slant:
            numbers[slot] = number
    return numbers


@kernel
def refit(traced: Tracings, edgelet: Edgelet, views: Array, numbers: Array, curved: bool) -> tuple[Edgelet, float]:
    """The edgelet that best explains its edge points, and their mean squared residual in standard deviations."""
    first, second = tangents(edgelet.tangent)
    radius = np.sqrt(dot(edgelet.bulge, edgelet.bulge)) if curved else 0.0
    point = edgelet.point if curved else along(edgelet.point, edgelet.bulge, 1.0)
    outwards = unit(edgelet.bulge) if radius else row(traced.planes, numbers[np.argmax(numbers >= 0)])
    pixel = transform(traced.poses[views[0]], point)[2] / traced.lenses[views[0], 0]
    translation, rotation, spread = np.zeros(3), np.zeros(2), 0.0  # along `first` and `second`, and of the radius
    for _ in range(4):
        matrix, gradient, rotation_normal, twist = np.zeros((3, 3)), np.zeros(3), 0.02 * np.eye(2), np.zeros(2)
        matrix[0, 0] = matrix[1, 1] = PRIOR_SIGMA_PX**-2
        matrix[2, 2] = PRIOR_RADIUS_PX**-2 if curved else 1e9
        squares = count = 0.0
        for slot, number in enumerate(numbers):
            if number < 0:
                continue
            normal = row(traced.planes, number)
            normal = along(NO_BULGE, normal, np.copysign(1.0, dot(normal, outwards)))
            jacobian = (dot(normal, first), dot(normal, second), 1.0)
            residual = (dot(normal, along(row(traced.eyes, views[slot]), point, -1.0)) - radius) / pixel
            square = (
                residual - dot(jacobian, (translation[0], translation[1], translation[2]))
            ) ** 2 / traced.variances[number]
            weight = 1 / (1 + square / 6) / (1 + curved * (slot / NEAR_PHOTOS) ** 4)
            squares, count = squares + min(square, 16.0), count + 1
            for i in range(3):
                gradient[i] += weight / traced.variances[number] * jacobian[i] * residual
                for j in range(3):
                    matrix[i, j] += weight / traced.variances[number] * jacobian[i] * jacobian[j]
                    if i < 2 and j < 2:
                        rotation_normal[i, j] += weight * jacobian[i] * jacobian[j]
            twist[0] -= weight * jacobian[0] * dot(normal, edgelet.tangent)
            twist[1] -= weight * jacobian[1] * dot(normal, edgelet.tangent)
        invert(matrix)
        invert(rotation_normal)
        for i in range(3):
            translation[i] = dot(row(matrix, i), (gradient[0], gradient[1], gradient[2]))
        for i in range(2):
            rotation[i] = rotation_normal[i, 0] * twist[0] + rotation_normal[i, 1] * twist[1]
        spread = squares / max(count - 2 - curved, 1)
    tangent = unit(along(along(edgelet.tangent, first, rotation[0]), second, rotation[1]))
    outwards = unit(along(outwards, tangent, -dot(outwards, tangent)))
    point = along(along(point, first, translation[0] * pixel), second, translation[1] * pixel)
    return Edgelet(
        point, tangent, along(NO_BULGE, outwards, radius + translation[2] * pixel) if curved else NO_BULGE
    ), spread


@kernel
def settle(traced: Tracings, edgelet: Edgelet, views: Array, neighbours: int) -> tuple[Edgelet, Array]:
    """Fit a rough edgelet to the first of `views` and its `neighbours`; a sharp one then to the rest, nearest first.

    Returns it, and the number of its edge point in each of `views` or -1.
    """
    near = views[: neighbours + 1]
    numbers = observations(traced, edgelet, near, SWEEP_RESIDUAL_PX)
    for _ in range(2):
        if numbers.max() < 0:
            return edgelet, np.full(len(views), -1)
        curved, curved_spread = refit(traced, edgelet, near, numbers, True)
        sharp, sharp_spread = refit(traced, edgelet, near, numbers, False)
        edgelet = sharp if sharp_spread < 2 * curved_spread + 1 else curved
        numbers = observations(traced, edgelet, near, MAX_RESIDUAL_PX)
    everywhere = np.full(len(views), -1)
    is_sharp = dot(edgelet.bulge, edgelet.bulge) == 0
    for count in (2 * neighbours, 4 * neighbours, len(views)):
        near = views[:count] if is_sharp else near
        numbers = observations(traced, edgelet, near, MAX_RESIDUAL_PX)
        for slot, number in enumerate(numbers):
            everywhere[slot] = number
        if numbers.max() >= 0:
            edgelet = refit(traced, edgelet, near, numbers, not is_sharp)[0]
    return edgelet, everywhere
