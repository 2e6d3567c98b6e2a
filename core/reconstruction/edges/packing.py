"""Turning a plain part's draft into the model that is stored and tracked."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from core.imaging import grey
from core.parts import Edgelets, PartModel
from core.reconstruction.edges.draft import EdgeDraft
from core.reconstruction.patches.packing import propose_frame

SURFACE_POINTS = 3000  # to draw it by


def pack_plain(draft: EdgeDraft, edges: Edgelets, patched: PartModel | None) -> PartModel:
    """`patched` is the same part as its patches know it, if it has any."""
    surface, normals = draft.solid.points()
    few = np.random.default_rng(0).permutation(len(surface))[:SURFACE_POINTS]
    points, normals = surface[few], normals[few]
    shots = [replace(tracing.shot, image=grey(tracing.shot.image)) for tracing in draft.tracings]
    facing = np.argmax(normals @ np.array([shot.eye - draft.solid.box.centre for shot in shots]).T, axis=1)
    shades = np.zeros(len(points), np.uint8)
    for number in np.unique(facing):
        shades[facing == number] = shots[number].image[shots[number].places_of(points[facing == number])]
    reach = np.zeros((len(points), len(shots)), np.uint8)
    if patched:
        points, normals = np.vstack([patched.points, points]), np.vstack([patched.normals, normals])
        shades, shots = np.concatenate([patched.shades, shades]), patched.shots
        reach = np.pad(patched.reach, [(0, len(reach)), (0, 0)])
    frame = propose_frame(surface, draft.table)
    return PartModel(
        frame, draft.camera, draft.poses, points, normals, shades, shots, reach, None, edges=edges, solid=draft.solid
    )
