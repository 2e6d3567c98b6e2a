"""A taught part, and its file."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, fields, replace
from pathlib import Path
from typing import Any, BinaryIO, TypeVar

import numpy as np

from core.arrays import Array
from core.errors import BadInput
from core.files import DAMAGE, read_arrays
from core.geometry import Box, Intrinsics, Pose
from core.parts.causes import PartCause
from core.parts.distance_field import DistanceField
from core.parts.edgelets import Edgelets
from core.parts.feature_index import DIMENSIONS, PROBES, FeatureIndex
from core.parts.frame import PartFrame
from core.parts.keyframes import Keyframe
from core.parts.mesh import Mesh
from core.parts.symmetry import MAX_FOLDS, Symmetry
from core.parts.verdict import PartVerdict

FORMAT = 1
STORED_AS = {"translation_error": "shift_error", "rotation_error": "turn_error", "symmetry_breaking": "telling"}
Group = TypeVar("Group", FeatureIndex, Edgelets, DistanceField, Mesh)


@dataclass(frozen=True, eq=False)
class PartModel:
    """All geometry is in the board's frame, so a change of `frame` needs no new build."""

    frame: PartFrame
    camera: Intrinsics  # that taught it
    views: dict[str, Pose]  # camera_from_board, by the photo's name
    points: Array  # (n, 3) patch centres, any first few spread over the part; then a textureless part's bare surface
    normals: Array  # (n, 3)
    shades: Array  # (n,) uint8, for drawing
    keyframes: list[Keyframe]  # the real patches, with everything round the part painted out
    reach: (
        Array  # (n, keyframes) uint8: pixels from a patch to the part's outline; 0 where that keyframe does not show it
    )
    index: FeatureIndex | None  # None for a textureless part without patches
    verdict: PartVerdict | None = None
    edges: Edgelets | None = None  # these two only for a textureless part
    solid: DistanceField | None = None
    proposed: Symmetry | None = None  # what its shape suggests
    symmetry: Symmetry | None = None  # once the technician has confirmed it
    detector: bytes | None = None  # YOLO6D as ONNX, once trained
    mesh: Mesh | None = None  # its CAD model, if it was taught with one
    confusable: Sequence[Pose] = ()  # board_from_board that lay most of that mesh on itself
    photographed: bool = True  # if not, its camera and views are those of renders of its mesh

    @property
    def textureless(self) -> bool:
        return self.edges is not None

    def look_alikes(self) -> list[Pose]:
        """Rotations of `camera_from_board` that hardly change what is seen, and are no confirmed symmetry."""
        if self.symmetry or not self.proposed:
            return self.symmetry.look_alikes() if self.symmetry else []
        return replace(self.proposed, folds=1, flips=False, nearly=self.proposed.nearly or self.proposed).look_alikes()

    def save(self, stream: BinaryIO) -> None:
        header = {
            "format": FORMAT,
            "board_from_part": self.frame.board_from_part.matrix,
            "box": asdict(self.frame.box),
            "named_points": dict(self.frame.points),
            "camera": asdict(self.camera),
            "views": {name: pose.matrix for name, pose in self.views.items()},
            "shots": [
                {"camera": asdict(keyframe.camera), "pose": keyframe.camera_from_board.matrix}
                for keyframe in self.keyframes
            ],
            "confusable": [pose.matrix for pose in self.confusable],
            "photographed": self.photographed,
            "verdict": self.verdict and _entries(self.verdict),
            "proposed": self.proposed and self.proposed.as_dict(),
            "symmetry": self.symmetry and self.symmetry.as_dict(),
        }
        arrays = {name: getattr(self, name) for name in _ARRAYS}
        for name in ("index", "edges", "solid", "mesh"):
            if group := getattr(self, name):
                arrays |= {f"{name}.{key}": value for key, value in _entries(group).items()}
        if self.detector:
            arrays["detector"] = np.frombuffer(self.detector, np.uint8)
        arrays |= {f"shot.{number}": keyframe.image for number, keyframe in enumerate(self.keyframes)}
        text = json.dumps(header, default=np.ndarray.tolist)
        np.savez(stream, allow_pickle=False, header=np.frombuffer(text.encode(), np.uint8), **arrays)

    @staticmethod
    def load(path: Path) -> PartModel:
        try:
            arrays = read_arrays(path)
            header = json.loads(arrays["header"].tobytes())
            if header["format"] > FORMAT:
                raise BadInput(
                    f"{path.name} was built by a newer Pegwright. Upgrade, or build the part again.",
                    PartCause.MODEL_DAMAGED,
                )
            return _checked(_from(header, arrays))
        except DAMAGE as error:
            raise BadInput(
                f"The part's model {path.name} is missing or damaged. Build the part again.", PartCause.MODEL_DAMAGED
            ) from error


_ARRAYS = ("points", "normals", "shades", "reach")


def _from(header: dict[str, Any], arrays: Mapping[str, Array]) -> PartModel:
    box, verdict = header["box"], header["verdict"]
    return PartModel(
        frame=PartFrame(
            Pose.from_matrix(header["board_from_part"]),
            Box(np.array(box["low"]), np.array(box["high"])),
            {name: np.array(point) for name, point in header["named_points"].items()},
        ),
        camera=_camera(header["camera"]),
        views={name: Pose.from_matrix(matrix) for name, matrix in header["views"].items()},
        keyframes=[
            Keyframe(arrays[f"shot.{number}"], _camera(keyframe["camera"]), Pose.from_matrix(keyframe["pose"]))
            for number, keyframe in enumerate(header["shots"])
        ],
        index=_group(FeatureIndex, "index", arrays),
        edges=_group(Edgelets, "edges", arrays),
        solid=_group(DistanceField, "solid", arrays),
        mesh=_group(Mesh, "mesh", arrays),
        confusable=[Pose.from_matrix(matrix) for matrix in header.get("confusable", ())],
        photographed=bool(header.get("photographed", True)),
        proposed=header.get("proposed") and Symmetry.from_dict(header["proposed"]),
        symmetry=header.get("symmetry") and Symmetry.from_dict(header["symmetry"]),
        detector=arrays["detector"].tobytes() if "detector" in arrays else None,
        verdict=verdict and _verdict(verdict),
        points=arrays["points"],
        normals=arrays["normals"],
        shades=arrays["shades"],
        reach=arrays["reach"],
    )


def _checked(model: PartModel) -> PartModel:
    """The compiled loops trust these shapes, and would read outside an array that broke them."""
    count, index, edges, solid = len(model.points), model.index, model.edges, model.solid
    shapes = [(model.points, (count, 3)), (model.normals, (count, 3)), (model.shades, (count,))]
    shapes += [(model.reach, (count, len(model.keyframes))), (model.frame.box.corners, (8, 3))]
    shapes += [(keyframe.image, keyframe.camera.size[::-1]) for keyframe in model.keyframes]
    sound = bool(count and model.keyframes and (index or edges) and bool(edges) == bool(solid))
    sound &= not model.mesh or model.mesh.sound
    if index:
        cells, entries = len(index.centres), len(index.points)
        shapes += [(index.basis, (len(index.mean), DIMENSIONS)), (index.centres, (cells, DIMENSIONS))]
        shapes += [(index.starts, (cells + 1,)), (index.codes, (DIMENSIONS, entries)), (index.points, (entries, 3))]
        shapes += [(index.axes, (entries, 2, 3))]
        sound &= cells >= PROBES and index.starts[0] == 0 and index.starts[-1] == entries
        sound &= bool(np.all(index.starts[1:] >= index.starts[:-1]))
    if edges and solid:
        edgelets, views = edges.seen.shape
        shapes += [(array, (edgelets, 3)) for array in (edges.points, edges.tangents, edges.bulges)]
        shapes += [
            (edges.eyes, (views, 3)),
            (edges.symmetry_breaking, (len(edges.symmetry_breaking), 3)),
            (solid.origin, (3,)),
        ]
        sound &= solid.distances.ndim == 3 and min(solid.distances.shape) > 1 and solid.step > 0
    for symmetry in filter(None, (model.symmetry, model.proposed, model.proposed and model.proposed.nearly)):
        shapes += [(vector, (3,)) for vector in (symmetry.axis, symmetry.centre, symmetry.across)]
        sound &= symmetry.folds in range(MAX_FOLDS + 1)
    sound &= all(array.shape == shape and np.isrealobj(array) and np.isfinite(array).all() for array, shape in shapes)
    if not sound:
        raise ValueError("its arrays do not fit together")
    return model


def _keys(kind: type) -> list[str]:
    return [STORED_AS.get(field.name, field.name) for field in fields(kind)]


def _entries(group: Group | PartVerdict) -> dict[str, Any]:
    return {key: getattr(group, field.name) for key, field in zip(_keys(type(group)), fields(group), strict=True)}


def _verdict(stored: Mapping[str, Any]) -> PartVerdict:
    verdict = PartVerdict(*(stored[key] for key in _keys(PartVerdict)))
    return replace(verdict, advice=tuple(verdict.advice))


def _group(kind: type[Group], name: str, arrays: Mapping[str, Any]) -> Group | None:
    keys = [f"{name}.{key}" for key in _keys(kind)]
    return kind(*(arrays[key][()] for key in keys)) if keys[0] in arrays else None


def _camera(stored: dict[str, Any]) -> Intrinsics:
    width, height = map(int, stored["size"])
    matrix, distortion = np.array(stored["matrix"], float), np.array(stored["distortion"], float)
    if matrix.shape != (3, 3) or distortion.shape not in ((4,), (5,), (8,)) or not np.isfinite(matrix).all():
        raise ValueError("a camera is not one")
    return Intrinsics((width, height), matrix, distortion)
