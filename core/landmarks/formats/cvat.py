"""CVAT for images 1.1: one XML file for all the photos, with skeletons or with points."""

from __future__ import annotations

from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

import numpy as np

from core.errors import BadInput
from core.files import MB, read_bytes
from core.landmarks.formats.label_file import PhotoLabels, Reading, invalid
from core.landmarks.formats.shapes import Shape, instances_of
from core.landmarks.labels import tidy_label

MAX_BYTES = 50 * MB


def read_cvat(path: Path, reading: Reading) -> list[PhotoLabels] | None:
    """None for XML of another kind."""
    source = reading.files.name_of(path)
    try:
        root = ElementTree.fromstring(read_bytes(path, "label file", MAX_BYTES))
    except (ElementTree.ParseError, ValueError, LookupError) as error:
        raise invalid(f"{source} is not valid XML: {error}. Export it again.") from None
    if root.tag != "annotations":
        return None
    if root.find("track") is not None:
        raise invalid(f"{source} holds tracks in a video. Export it as 'CVAT for images', with the images.")
    skeletons = sorted({skeleton.get("label", "") for skeleton in root.iter("skeleton")})
    wanted = reading.chosen_class(skeletons, source) if skeletons else None
    entries = []
    for image in root.findall("image"):
        name = image.get("name", "")
        if not (photo := reading.photo_for(path, f"{image.get('subset', '.')}/{name}".removeprefix("./"))):
            continue
        where = f"{source} ({reading.files.name_of(photo)})"
        try:
            shapes = [shape for n, node in enumerate(image) for shape in _shapes(node, n, wanted, source, reading)]
            size = int(image.attrib["width"]), int(image.attrib["height"])
            # CVAT lists every photo of a task, so one with no shapes may only be waiting for its labels.
            entries.append(PhotoLabels(source, photo, instances_of(shapes, where, reading) or None, size))
            if any(shape.hidden for shape in shapes):
                reading.note("Points that are marked as occluded count as hidden", reading.files.name_of(photo))
        except BadInput as error:
            reading.note(str(error))
        except (KeyError, ValueError):
            reading.note("These are damaged, and must be exported again", where)
    return entries


def _shapes(node: Element, number: int, skeleton: str | None, source: str, reading: Reading) -> list[Shape]:
    label, group, own_group = tidy_label(node.get("label", "")), node.get("group_id"), f"shape {number}"
    if node.tag == "skeleton" and node.get("label") == skeleton:
        inside = [part for part in node.findall("points") if part.get("outside") != "1"]
        return [_point(part, tidy_label(part.attrib["label"]), _pairs(part), own_group) for part in inside]
    if node.tag == "box":
        corners = [float(node.attrib[side]) for side in ("xtl", "ytl", "xbr", "ybr")]
        return [Shape("rectangle", label, np.reshape(corners, (2, 2)))]
    if node.tag != "points" or skeleton is not None:
        return [Shape(f"{label} {node.tag}", label, np.zeros((0, 2)))]
    if len(pairs := _pairs(node)) == 1:
        return [_point(node, label, pairs, group)]
    names = reading.names_in_order(len(pairs), source)
    return [_point(node, name, [pair], own_group) for name, pair in zip(names, pairs, strict=True)]


def _pairs(node: Element) -> list[list[float]]:
    return [[float(value) for value in pair.split(",")] for pair in node.attrib["points"].split(";")]


def _point(node: Element, label: str, pairs: list[list[float]], group: str | None) -> Shape:
    return Shape("point", label, np.asarray_chkfinite(pairs).reshape(1, 2), group, node.get("occluded") == "1")
