"""COCO keypoints: one file for all the photos. Its pixel centres are at whole numbers, as ours are."""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from pydantic import BaseModel, FiniteFloat

from core.errors import BadInput
from core.imaging import MAX_FILES
from core.landmarks.causes import LandmarkCause
from core.landmarks.formats.label_file import Exported, Many, PhotoLabels, PictureIndex, parsed
from core.landmarks.labels import checked_names, tidy_label

VISIBLE = 2  # 0 is a keypoint that was not labelled, and 1 one that was, but is covered
BOX_MARGIN = 8.0  # pixels round the keypoints, since training code drops a box with no area


class _Record(BaseModel, coerce_numbers_to_str=True):
    """Some programs write an id as 7 in one list and as "7" in another."""


class _Image(_Record):
    id: str
    file_name: str
    width: int | None = None
    height: int | None = None


class _Annotation(_Record):
    image_id: str
    category_id: str
    keypoints: Many[FiniteFloat] = []


class _Category(_Record):
    id: str
    name: str = ""
    keypoints: Many[str] = []


class _File(BaseModel):
    images: Many[_Image]
    annotations: Many[_Annotation]
    categories: Many[_Category]


def is_coco(content: object) -> bool:
    return isinstance(content, dict) and "annotations" in content


def read_coco(
    path: Path, content: object, connector: str, pictures: PictureIndex, notes: list[str]
) -> tuple[tuple[str, ...], list[PhotoLabels]]:
    """The landmarks' names and the photos. Raises `BadInput` for a broken file, and adds to `notes` what it skips."""
    file = parsed(_File, content, f"The COCO file {path.name}")
    if len(file.images) > MAX_FILES:
        raise BadInput(f"{path.name} lists over {MAX_FILES:,} photos. Split it.", LandmarkCause.LABEL_FILE_INVALID)
    category = _category(file, connector, path)
    _check_ids(file, path, notes)
    names, keypoints = checked_names(category.keypoints), defaultdict(list)
    for annotation in file.annotations:
        if annotation.category_id == category.id:
            keypoints[annotation.image_id].append(annotation.keypoints)
    entries = []
    for image in file.images:
        if not (picture := pictures.find(image.file_name)):
            notes.append(f"{path.name}: the photo {image.file_name} is missing. Put it beside that file.")
            continue
        instances = None
        if all(len(flat) == 3 * len(names) and any(flat[2::3]) for flat in keypoints[image.id]):
            instances = [
                {name: (flat[3 * n], flat[3 * n + 1]) for n, name in enumerate(names) if flat[3 * n + 2] == VISIBLE}
                for flat in keypoints[image.id]
            ]
        else:
            notes.append(f"{path.name}: an instance in {picture.name} lacks its keypoints. Label that photo again.")
        size = (image.width, image.height) if image.width and image.height else None
        entries.append(PhotoLabels(path.name, picture, instances, size))
    return names, entries


def coco_json(photos: Sequence[Exported], connector: str, names: Sequence[str]) -> bytes:
    images, annotations = [], list[dict[str, object]]()
    for number, photo in enumerate(photos, 1):
        images.append({"id": number, "file_name": photo.name, "width": photo.size[0], "height": photo.size[1]})
        for instance in photo.instances:
            seen = np.isfinite(instance).all(axis=1)
            low = (instance[seen].min(axis=0) - BOX_MARGIN).clip(0)
            extent = np.minimum(instance[seen].max(axis=0) + BOX_MARGIN, photo.size) - low
            triples = [(*pixel, VISIBLE) if np.isfinite(pixel).all() else (0, 0, 0) for pixel in instance.tolist()]
            annotations.append(
                {
                    "id": len(annotations) + 1,
                    "image_id": number,
                    "category_id": 1,
                    "keypoints": [value for triple in triples for value in triple],
                    "num_keypoints": int(seen.sum()),
                    "bbox": [*low.tolist(), *extent.tolist()],
                    "area": float(extent.prod()),
                    "iscrowd": 0,
                }
            )
    category = {"id": 1, "name": connector, "supercategory": "connector", "keypoints": list(names), "skeleton": []}
    file = {"info": {}, "licenses": [], "images": images, "annotations": annotations, "categories": [category]}
    return json.dumps(file).encode()


def _check_ids(file: _File, path: Path, notes: list[str]) -> None:
    """An annotation that belongs to nothing would leave its photo looking empty."""
    images = {image.id for image in file.images}
    if len(images) < len(file.images):
        raise BadInput(f"{path.name} gives one id to two images. Export it again.", LandmarkCause.LABEL_FILE_INVALID)
    if {each.category_id for each in file.annotations} - {category.id for category in file.categories}:
        raise BadInput(
            f"{path.name} has annotations of a category that it does not list. Export it again.",
            LandmarkCause.LABEL_FILE_INVALID,
        )
    if any(annotation.image_id not in images for annotation in file.annotations):
        notes.append(f"{path.name}: annotations of images that it does not list were skipped.")


def _category(file: _File, connector: str, path: Path) -> _Category:
    wanted = connector.casefold()
    offered = [category for category in file.categories if category.keypoints]
    chosen = [category for category in offered if tidy_label(category.name).casefold() == wanted] or offered
    if not offered:
        raise BadInput(
            f"{path.name} names no keypoints. Export it again as COCO keypoints.", LandmarkCause.LABEL_FILE_INVALID
        )
    if len(chosen) > 1:
        names = ", ".join(category.name for category in offered)
        raise BadInput(
            f"{path.name} has keypoints of several things ({names}). Name the connector after one.",
            LandmarkCause.LABEL_FILE_INVALID,
        )
    return chosen[0]
