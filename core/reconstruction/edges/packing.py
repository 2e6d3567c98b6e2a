"""Turning a textureless part's draft into the model that is stored and tracked."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from core.imaging import grey
from core.parts import Edgelets, PartModel
from core.reconstruction.edges.draft import EdgeDraft
from core.reconstruction.edges.shadows import cast_shadows
from core.reconstruction.patches.packing import propose_frame

SURFACE_POINTS = 3000  # to draw it by


def pack_textureless(draft: EdgeDraft, edges: Edgelets, patched: PartModel | None) -> PartModel:
    """`patched` is the same part as its patches know it, if it has any."""
    surface, normals = draft.solid.points()
    few = np.random.default_rng(0).permutation(len(surface))[:SURFACE_POINTS]
    points, normals = surface[few], normals[few]
    keyframes = [replace(tracing.keyframe, image=grey(tracing.keyframe.image)) for tracing in draft.tracings]
    facing = np.argmax(normals @ np.array([keyframe.eye - draft.solid.box.centre for keyframe in keyframes]).T, axis=1)
    shades = np.zeros(len(points), np.uint8)
    for number in np.unique(facing):
        shades[facing == number] = keyframes[number].image[keyframes[number].places_of(points[facing == number])]
    reach = np.zeros((len(points), len(keyframes)), np.uint8)
    if patched:
        points, normals = np.vstack([patched.points, points]), np.vstack([patched.normals, normals])
        shades, keyframes = np.concatenate([patched.shades, shades]), patched.keyframes
        reach = np.pad(patched.reach, [(0, len(reach)), (0, 0)])
    frame = propose_frame(surface, draft.table)
    return PartModel(
        frame,
        draft.camera,
        draft.poses,
        points,
        normals,
        shades,
        keyframes,
        reach,
        None,
        edges=edges.where(~cast_shadows(edges, draft.solid)),
        solid=draft.solid,
    )
