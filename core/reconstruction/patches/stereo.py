"""The depth and normal of a patch, from how it looks in neighbouring keyframes."""

from __future__ import annotations

import numpy as np

from core.arrays import Array
from core.compiled import kernel
from core.geometry import Vector, along, facing, project, row, tangents, unit
from core.parts import Pyramids, sample
from core.pose.patches import MIN_FACING, Scratch, match, scratch, warp_template

SWEEP_SIDE = 8  # at level 1, so that it covers as much as a patch
MIN_SWEEP_NCC = 0.55


@kernel
def _correlation(first: Array, second: Array) -> float:
    a = b = aa = bb = ab = np.float32(0)
    for i in range(SWEEP_SIDE):
        for j in range(SWEEP_SIDE):
            x, y = first[i, j] - first[0, 0], second[i, j] - second[0, 0]
            a, b, aa, bb, ab = a + x, b + y, aa + x * x, bb + y * y, ab + x * y
    area = SWEEP_SIDE**2
    return (ab - a * b / area) / np.sqrt((aa - a * a / area + 1) * (bb - b * b / area + 1))


@kernel
def _sweep(
    keyframes: Pyramids, own: int, partners: Array, eye: Vector, ray: Vector, near: float, far: float, normal: Vector
) -> tuple[float, float]:
    """The depth at which the two most alike partners best repeat the patch, and their NCC score there."""
    templates = np.empty((len(partners), SWEEP_SIDE, SWEEP_SIDE), np.float32)
    window, offsets = np.empty((SWEEP_SIDE, SWEEP_SIDE), np.float32), np.full((len(partners), 2), np.nan)
    longest, half = 1.0, (SWEEP_SIDE - 1) / 2
    for slot, other in enumerate(partners):
        middle = along(eye, ray, (near + far) / 2)
        made, x, y, left, top = warp_template(keyframes, own, keyframes, other, 1, middle, normal, templates[slot])
        if made:
            offsets[slot, 0], offsets[slot, 1] = left + half - x, top + half - y
            x0, y0 = project(keyframes.lenses[other], keyframes.poses[other], along(eye, ray, near))
            x1, y1 = project(keyframes.lenses[other], keyframes.poses[other], along(eye, ray, far))
            longest = max(longest, min(np.hypot(x1 - x0, y1 - y0) / 2, 300.0))
    best_depth, best, steps = near, -1.0, int(longest / 1.3) + 1
    for step in range(steps + 1):
        depth, first, second = near + (far - near) * step / steps, -1.0, -1.0
        for slot, other in enumerate(partners):
            x, y = project(keyframes.lenses[other], keyframes.poses[other], along(eye, ray, depth))
            x, y = x / 2 + offsets[slot, 0], y / 2 + offsets[slot, 1]
            if sample(keyframes.pixels, keyframes.layout[other, 1], x, y, (1.0, 0.0, 0.0, 1.0), window):
                ncc = _correlation(templates[slot], window)
                first, second = max(first, ncc), max(second, min(first, ncc))
        if first + second > 2 * best:
            best_depth, best = depth, (first + second) / 2
    return best_depth, best


@kernel
def _agreement(
    keyframes: Pyramids, own: int, partners: Array, point: Vector, ray: Vector, normal: Vector, work: Scratch
) -> tuple[float, float]:
    """How well the partners repeat the patch (0 to 1 each, summed), and the move along `ray` that they ask for."""
    if facing(keyframes.poses[own], point, normal) < MIN_FACING:
        return 0.0, 0.0
    total, pull, stiffness = 0.0, 0.0, 1e-9
    for other in partners:
        lens, pose = keyframes.lenses[other], keyframes.poses[other]
        found = match(keyframes, own, keyframes, other, 0, point, normal, work)
        if found.ncc > 0.4:
            total += ((found.ncc - 0.4) / 0.6) ** 2
            x, y = project(lens, pose, point)
            further_x, further_y = project(lens, pose, along(point, ray, 1e-5))
            rate_x, rate_y = (further_x - x) / 1e-5, (further_y - y) / 1e-5
            pull_x, pull_y = found.xx * rate_x + found.xy * rate_y, found.xy * rate_x + found.yy * rate_y
            pull += pull_x * (found.x - x) + pull_y * (found.y - y)
            stiffness += pull_x * rate_x + pull_y * rate_y
    return total, pull / stiffness


@kernel
def _settle(
    keyframes: Pyramids,
    own: int,
    partners: Array,
    point: Vector,
    ray: Vector,
    normal: Vector,
    tilt: float,
    min_tilt: float,
    work: Scratch,
) -> tuple[Vector, Vector, float]:
    """Tilt the patch, in ever smaller steps, for as long as its partners agree with it better."""
    best, move = _agreement(keyframes, own, partners, point, ray, normal, work)
    while tilt >= min_tilt and best > 0:
        for axis in tangents(normal):
            for sense in (1.0, -1.0):
                improved = False
                for _ in range(3):
                    tried = unit(along(normal, axis, sense * tilt))
                    score, asked = _agreement(keyframes, own, partners, point, ray, tried, work)
                    if score <= best:
                        break
                    best, move, normal, improved = score, asked, tried, True
                if improved:
                    break
        point, move, tilt = along(point, ray, move), 0.0, tilt / 2
        best = _agreement(keyframes, own, partners, point, ray, normal, work)[0]
    return point, normal, best


@kernel
def place_patches(
    keyframes: Pyramids, own: int, partners: Array, eye: Vector, rays: Array, depths: Array, up: Vector
) -> Array:
    """For each ray of keyframe `own`, a row of point, normal and agreement (0 where the ray meets no part).

    A row of `depths` has the nearest and farthest to try, and that of the table or NaN.
    """
    placed, work = np.zeros((len(rays), 7)), scratch()
    for index in range(len(rays)):
        ray, (near, far, table) = row(rays, index), row(depths, index)
        on_table = 0.0
        if table > 0:
            on_table, move = _agreement(keyframes, own, partners, along(eye, ray, table), ray, up, work)
            if on_table > 0.55 * len(partners) and abs(move) < table - far:
                continue
        normal = unit(along((0.0, 0.0, 0.0), ray, -1.0))
        depth, ncc = _sweep(keyframes, own, partners, eye, ray, near, far, normal)
        if ncc < MIN_SWEEP_NCC:
            continue
        point, normal, score = _settle(keyframes, own, partners, along(eye, ray, depth), ray, normal, 0.4, 0.2, work)
        for axis in range(3):
            placed[index, axis], placed[index, 3 + axis] = point[axis], normal[axis]
        placed[index, 6] = score if score > on_table else 0.0
    return placed


@kernel
def polish_normals(keyframes: Pyramids, sources: Array, partners: Array, points: Array, normals: Array) -> None:
    """Settle `normals` in place, each against its own row of `partners`, which is padded with -1."""
    work = scratch()
    for index in range(len(points)):
        count = 0
        while count < partners.shape[1] and partners[index, count] >= 0:
            count += 1
        own, others, point = sources[index], partners[index, :count], row(points, index)
        normal = _settle(keyframes, own, others, point, (0.0, 0.0, 0.0), row(normals, index), 0.12, 0.06, work)[1]
        for axis in range(3):
            normals[index, axis] = normal[axis]
