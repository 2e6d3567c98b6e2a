"""From an edge point in one photo to a piece of edge in 3D.

A piece with axis point c, tangent t and radius r touches the plane of each photo's edge point: with that plane's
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

SLANTS = np.radians(np.arange(-66, 67, 6))  # of a piece, out of the picture's plane
MAX_ASKEW = np.radians(13)
CURVED_COST = 0.7  # in photos that agree: a radius can explain one more by chance
NEAR_PHOTOS = 3  # a curved surface is a cylinder only for a short way, so photos beyond these count for little
# In pixels:
SWEEP_MISS, MAX_MISS = 1.3, 0.6
MAX_SLIDE = 20.0  # of an outline, between neighbouring photos
MAX_RADIUS = 350.0
USUAL_RADIUS, USUAL_DOUBT = 60.0, 8.0  # weak priors, which hold what the photos leave open
NO_BULGE = (0.0, 0.0, 0.0)


class Piece(NamedTuple):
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
) -> tuple[Piece, float]:
    """The piece on an edge point's unit `ray` that most neighbours agree with, and about how many do."""
    eye, plane = row(traced.eyes, home), row(traced.planes, number)
    flat = cross(plane, ray)
    cosines, sines = np.cos(SLANTS), np.sin(SLANTS)
    hits = np.empty((len(neighbours), 4))  # pixels missed by; slide for each pixel of radius; the plane's two slopes
    best, most = Piece(eye, flat, NO_BULGE), 0.0
    for step in range(len(depths)):
        if costs[step] == np.inf:
            continue
        point, pixel, count = along(eye, ray, depths[step]), depths[step] / traced.lenses[home, 0], 0
        for view in neighbours:
            other, apart = _nearest(traced, view, point)
            if apart < MAX_SLIDE:
                normal = row(traced.planes, other)
                sign = np.copysign(1.0, dot(normal, plane))
                miss = sign * dot(normal, along(row(traced.eyes, view), point, -1.0)) / pixel
                if apart < abs(miss) + SWEEP_MISS:
                    hits[count, 0], hits[count, 1] = miss, 1 - sign * dot(normal, plane)
                    hits[count, 2], hits[count, 3], count = dot(normal, flat), dot(normal, ray), count + 1
        if count - costs[step] <= most:
            continue
        for trial in range(-1, count):
            radius = 0.0 if trial < 0 else hits[trial, 0] / (hits[trial, 1] + 1e-9)
            if trial >= 0 and not (abs(hits[trial, 0]) > MAX_MISS and abs(radius) < MAX_RADIUS):
                continue
            cost = costs[step] + (0.0 if trial < 0 else CURVED_COST)
            if _agreement(hits, count, radius, 0.0, 0.0) - cost <= most:
                continue
            for slant in range(len(SLANTS)):
                score = _agreement(hits, count, radius, cosines[slant], sines[slant]) - cost - 0.1 * sines[slant] ** 2
                if score > most:
                    tangent = along(along(NO_BULGE, flat, cosines[slant]), ray, sines[slant])
                    bulge = along(NO_BULGE, plane, radius * pixel)
                    best, most = Piece(along(point, bulge, -1.0), tangent, bulge), score
    return best, most


@kernel
def _agreement(hits: Array, count: int, radius: float, cosine: float, sine: float) -> float:
    total = 0.0
    for hit in range(count):
        miss = (hits[hit, 0] - radius * hits[hit, 1]) / SWEEP_MISS
        askew = (cosine * hits[hit, 2] + sine * hits[hit, 3]) / MAX_ASKEW
        total += max(1 - miss * miss, 0.0) * max(1 - askew * askew, 0.0)
    return total


@kernel
def sightings(traced: Tracings, piece: Piece, views: Array, tolerance: float) -> Array:
    """For each of `views`, the number of the edge point that shows the piece, or -1."""
    numbers = np.full(len(views), -1)
    for slot, view in enumerate(views):
        eye = row(traced.eyes, view)
        point = outline_point(piece.point, piece.tangent, piece.bulge, eye)
        number, apart = _nearest(traced, view, point)
        way, plane = unit(along(point, eye, -1.0)), row(traced.planes, number)
        slant = np.sqrt(max(1 - dot(way, piece.tangent) ** 2, 0.0))
        near = apart < tolerance + 0.8 and abs(dot(plane, way)) * traced.lenses[view, 0] < tolerance
        if near and slant > MIN_SLANT and abs(dot(plane, piece.tangent)) < MAX_ASKEW * slant:
            numbers[slot] = number
    return numbers


@kernel
def refit(traced: Tracings, piece: Piece, views: Array, numbers: Array, curved: bool) -> tuple[Piece, float]:
    """The piece that best explains its edge points, and their mean squared miss in standard deviations."""
    first, second = tangents(piece.tangent)
    radius = np.sqrt(dot(piece.bulge, piece.bulge)) if curved else 0.0
    point = piece.point if curved else along(piece.point, piece.bulge, 1.0)
    outwards = unit(piece.bulge) if radius else row(traced.planes, numbers[np.argmax(numbers >= 0)])
    pixel = transform(traced.poses[views[0]], point)[2] / traced.lenses[views[0], 0]
    shift, turn, spread = np.zeros(3), np.zeros(2), 0.0  # along `first` and `second`, and of the radius
    for _ in range(4):
        matrix, slope, turning, twist = np.zeros((3, 3)), np.zeros(3), 0.02 * np.eye(2), np.zeros(2)
        matrix[0, 0] = matrix[1, 1] = USUAL_DOUBT**-2
        matrix[2, 2] = USUAL_RADIUS**-2 if curved else 1e9
        squares = count = 0.0
        for slot, number in enumerate(numbers):
            if number < 0:
                continue
            normal = row(traced.planes, number)
            normal = along(NO_BULGE, normal, np.copysign(1.0, dot(normal, outwards)))
            rates = (dot(normal, first), dot(normal, second), 1.0)
            miss = (dot(normal, along(row(traced.eyes, views[slot]), point, -1.0)) - radius) / pixel
            square = (miss - dot(rates, (shift[0], shift[1], shift[2]))) ** 2 / traced.variances[number]
            weight = 1 / (1 + square / 6) / (1 + curved * (slot / NEAR_PHOTOS) ** 4)
            squares, count = squares + min(square, 16.0), count + 1
            for i in range(3):
                slope[i] += weight / traced.variances[number] * rates[i] * miss
                for j in range(3):
                    matrix[i, j] += weight / traced.variances[number] * rates[i] * rates[j]
                    if i < 2 and j < 2:
                        turning[i, j] += weight * rates[i] * rates[j]
            twist[0] -= weight * rates[0] * dot(normal, piece.tangent)
            twist[1] -= weight * rates[1] * dot(normal, piece.tangent)
        invert(matrix)
        invert(turning)
        for i in range(3):
            shift[i] = dot(row(matrix, i), (slope[0], slope[1], slope[2]))
        for i in range(2):
            turn[i] = turning[i, 0] * twist[0] + turning[i, 1] * twist[1]
        spread = squares / max(count - 2 - curved, 1)
    tangent = unit(along(along(piece.tangent, first, turn[0]), second, turn[1]))
    outwards = unit(along(outwards, tangent, -dot(outwards, tangent)))
    point = along(along(point, first, shift[0] * pixel), second, shift[1] * pixel)
    return Piece(point, tangent, along(NO_BULGE, outwards, radius + shift[2] * pixel) if curved else NO_BULGE), spread


@kernel
def settle(traced: Tracings, piece: Piece, views: Array, neighbours: int) -> tuple[Piece, Array]:
    """Fit a rough piece to the first of `views` and its `neighbours`; a sharp one then to all the rest, nearest first.

    Returns it, and the number of its edge point in each of `views` or -1.
    """
    near = views[: neighbours + 1]
    numbers = sightings(traced, piece, near, SWEEP_MISS)
    for _ in range(2):
        if numbers.max() < 0:
            return piece, np.full(len(views), -1)
        curved, curved_spread = refit(traced, piece, near, numbers, True)
        sharp, sharp_spread = refit(traced, piece, near, numbers, False)
        piece = sharp if sharp_spread < 2 * curved_spread + 1 else curved
        numbers = sightings(traced, piece, near, MAX_MISS)
    everywhere = np.full(len(views), -1)
    is_sharp = dot(piece.bulge, piece.bulge) == 0
    for count in (2 * neighbours, 4 * neighbours, len(views)):
        near = views[:count] if is_sharp else near
        numbers = sightings(traced, piece, near, MAX_MISS)
        for slot, number in enumerate(numbers):
            everywhere[slot] = number
        if numbers.max() >= 0:
            piece = refit(traced, piece, near, numbers, not is_sharp)[0]
    return piece, everywhere
