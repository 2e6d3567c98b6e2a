"""Closing a gap too wide for patch alignment: the paper's refinement step, with M_R_Net and PnP."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from core.arrays import Image
from core.geometry import Intrinsics, Pose
from core.pose.patches.alignment import warp_template
from core.pose.patches.feature_poses import solve_pose
from core.pose.patches.matcher import REACH, TEMPLATE, WINDOW, Matcher
from core.pose.patches.refinement import Refiner

PATCHES = 20
COARSE_SPAN = 200  # pixels across the part, above which the picture is halved to double the reach
TOLERANCE = 2.0  # pixels of the level that is matched


def match_wide(refiner: Refiner, matcher: Matcher, image: Image, camera: Intrinsics, rough: Pose) -> Pose | None:
    """A better `camera_from_board`, from one that puts the part up to a tenth of its size away."""
    if (seen := refiner.cut(image, camera, rough, WINDOW, 1)) is None:
        return None
    lens, pose = seen.lenses[0], seen.poses[0]
    level = int(lens[0] * refiner.box.diagonal / np.linalg.norm(rough.apply(refiner.centre)) > COARSE_SPAN)
    start, width, height = seen.layout[0, level]
    padded = np.pad(seen.pixels[start : start + width * height].reshape(height, width), REACH, mode="edge")
    points, windows, templates, expected = [], [], [], []
    for point, normal, source, _ in zip(*refiner.choose(pose, PATCHES, TEMPLATE / 3 * 2**level), strict=True):
        template = np.empty((TEMPLATE, TEMPLATE), np.float32)
        # The warp is the paper's scale normalisation, with slant and roll besides.
        made, x, y, left, top = warp_template(
            refiner.taught, source, seen, 0, level, tuple(point), tuple(normal), template
        )
        if made and 0 <= left <= width - TEMPLATE and 0 <= top <= height - TEMPLATE:
            points.append(point)
            windows.append(padded[top : top + WINDOW, left : left + WINDOW])
            templates.append(template)
            expected.append((x, y))
    if not points:
        return None
    pixels = (expected + matcher.match(np.array(windows), np.array(templates))[0]) * 2**level
    crop = replace(camera, matrix=np.array([[lens[0], 0, lens[2]], [0, lens[1], lens[3]], [0, 0, 1]]))
    return solve_pose(np.array(points), pixels, crop, TOLERANCE * 2**level)
