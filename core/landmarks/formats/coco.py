"""COCO keypoints: one file for all the photos. Its pixel centres are at whole numbers, as ours are."""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from pydantic import BaseModel, FiniteFloat

from core.imaging import MAX_FILES
from core.landmarks.formats.label_file import VISIBLE, Exported, Many, PhotoLabels, Reading, invalid, parsed
from core.landmarks.labels import checked_names

BOX_MARGIN_PX = 8.0  # round the keypoints, since training code drops a box with no area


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


def read_coco(path: Path, content: object, reading: Reading) -> list[PhotoLabels]:
    source = reading.files.name_of(path)
    file = parsed(_File, content, f"The COCO file {source}")
    _check_ids(file, source, reading)
    if not (offered := {category.name or category.id: category for category in file.categories if category.keypoints}):
        raise invalid(f"{source} names no keypoints. Export it again as COCO keypoints.")
    category = offered[reading.chosen_class(offered, source)]
    names, keypoints = checked_names(category.keypoints), defaultdict(list)
    titles = {other.id: other.name or other.id for other in file.categories}
    for annotation in file.annotations:
        if annotation.category_id == category.id:
            keypoints[annotation.image_id].append(annotation.keypoints)
        else:
            reading.note(
                f"The annotations of other categories in {source} were skipped", titles[annotation.category_id]
            )
    visible = reading.visible_flag((flag for some in keypoints.values() for one in some for flag in one[2::3]), source)
    entries = []
    for image in file.images:
        if not (photo := reading.photo_for(path, image.file_name)):
            continue
        instances = None
        if all(len(flat) == 3 * len(names) and any(flat[2::3]) for flat in keypoints[image.id]):
            instances = [reading.flagged(names, flat, visible, photo) for flat in keypoints[image.id]]
        else:
            reading.note(f"An instance in {source} lacks its keypoints, so these are left unlabelled", photo.name)
        size = (image.width, image.height) if image.width and image.height else None
        entries.append(PhotoLabels(source, photo, instances, size, order=names))
    return entries


def coco_json(photos: Sequence[Exported], connector: str, names: Sequence[str]) -> bytes:
    images, annotations = [], list[dict[str, object]]()
    for number, photo in enumerate(photos, 1):
        images.append({"id": number, "file_name": photo.name, "width": photo.size[0], "height": photo.size[1]})
        for instance in photo.instances:
            seen = np.isfinite(instance).all(axis=1)
            low = (instance[seen].min(axis=0) - BOX_MARGIN_PX).clip(0)
            extent = np.minimum(instance[seen].max(axis=0) + BOX_MARGIN_PX, photo.size) - low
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


def _check_ids(file: _File, source: str, reading: Reading) -> None:
    """An annotation that belongs to nothing would leave its photo looking empty."""
    images = {image.id for image in file.images}
    if len(file.images) > MAX_FILES:
        raise invalid(f"{source} lists over {MAX_FILES:,} photos. Split it.")
    if len(images) < len(file.images):
        raise invalid(f"{source} gives one id to two images. Export it again.")
    if {each.category_id for each in file.annotations} - {category.id for category in file.categories}:
        raise invalid(f"{source} has annotations of a category that it does not list. Export it again.")
    if any(annotation.image_id not in images for annotation in file.annotations):
        reading.note("Annotations of images that their file does not list were skipped in", source)
