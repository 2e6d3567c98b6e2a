"""Turning a draft into the model that is stored and tracked."""

from __future__ import annotations

from dataclasses import replace

import cv2
import numpy as np

from core.arrays import Array
from core.geometry import Box, Pose, suppression_order, tangents
from core.parts import Described, FeatureIndex, Keyframe, PartFrame, PartModel
from core.progress import Progress
from core.reconstruction.patches.description import describe
from core.reconstruction.patches.draft import Draft
from core.reconstruction.patches.segmentation import BOARD_UP, Table
from core.reconstruction.patches.surface import outline_of

RIM, FADE = 4, 6  # pixels beyond the outline that are kept, and over which they then fade to flat grey
MIN_SHOWN = 8  # patches, for a keyframe to be worth keeping


def pack(draft: Draft, progress: Progress) -> PartModel:
    order = suppression_order(draft.surface.points, _sharpness(draft.matches))
    surface, shown = draft.surface.where(order), draft.matches[order, :, 5] > 0
    kept = np.flatnonzero(shown.sum(axis=0) >= MIN_SHOWN).tolist()

    def packed(view: int) -> tuple[Keyframe, Array, Array, Described]:
        keyframe, own = draft.keyframes[view], surface.where(shown[:, view])
        outline = outline_of(keyframe, own.points)
        places = keyframe.places_of(own.points)
        reach, shades = np.zeros((2, len(order)), np.uint8)
        reach[shown[:, view]] = np.clip(outline[places], 1, 255)
        shades[shown[:, view]] = keyframe.image[places]
        keyframe = _painted_out(keyframe, outline)
        return keyframe, reach, shades, describe(keyframe, keyframe.span(draft.box), own, outline > 0)

    keyframes, reach, shades, described = zip(*progress.map(packed, kept, "Storing the patches"), strict=True)
    return PartModel(
        frame=propose_frame(surface.points, draft.table),
        camera=draft.camera,
        views={name: keyframe.camera_from_board for name, keyframe in zip(draft.names, draft.keyframes, strict=True)},
        points=surface.points,
        normals=surface.normals,
        shades=(np.sum(shades, axis=0) / np.maximum(shown[:, kept].sum(axis=1), 1)).astype(np.uint8),
        keyframes=[
            _trimmed(keyframe, surface.points[shown[:, view]]) for keyframe, view in zip(keyframes, kept, strict=True)
        ],
        reach=np.column_stack(reach),
        index=FeatureIndex.of(described),
    )


def _sharpness(matches: Array) -> Array:
    """How exactly each patch is placed, summed over the keyframes."""
    xx, xy, yy = np.moveaxis(matches[:, :, 2:5], 2, 0)
    return np.sum(np.sqrt(np.maximum(xx * yy - xy * xy, 0)), axis=1)


def _painted_out(keyframe: Keyframe, outline: Array) -> Keyframe:
    flat = np.float32(keyframe.image[outline > 0].mean())
    image = flat + np.clip((outline + RIM + FADE) / FADE, 0, 1) * (keyframe.image - flat)
    return replace(keyframe, image=np.round(image).astype(np.uint8))


def _trimmed(keyframe: Keyframe, points: Array) -> Keyframe:
    crop = Keyframe.cut(keyframe.image, keyframe.camera, keyframe.camera_from_board, points, 32)
    return replace(crop, image=crop.image.copy()) if crop else keyframe


def propose_frame(points: Array, table: Table | None) -> PartFrame:
    """The smallest upright box, standing on the table. The origin is in the middle of its base, with x lengthways."""
    up = table.up if table else BOARD_UP
    across = np.array(tangents(tuple(up)))
    corners = cv2.boxPoints(cv2.minAreaRect((points @ across.T).astype(np.float32)))
    lengthways = max(corners[1] - corners[0], corners[2] - corners[1], key=np.linalg.norm) @ across
    lengthways *= np.sign(lengthways[np.argmax(np.abs(lengthways))]) / np.linalg.norm(lengthways)
    axes = np.column_stack([lengthways, np.cross(up, lengthways), up])
    box = Box.around(points @ axes)
    origin = np.array([*box.centre[:2], table.level if table else box.low[2]])
    low = np.minimum(box.low - origin, 0)  # down to the table, though no patch lies so low
    return PartFrame(Pose(axes, axes @ origin), Box(low, box.high - origin))
