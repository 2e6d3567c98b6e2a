"""A part's surface as triangles."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import BinaryIO

import numpy as np

from core.arrays import Array
from core.errors import BadInput
from core.files import DAMAGE, read_arrays
from core.geometry import Box, Pose, unit_vectors
from core.parts.causes import PartCause


@dataclass(frozen=True, eq=False)
class Mesh:
    vertices: Array  # (n, 3) in metres
    faces: Array  # (m, 3) int32, anticlockwise as seen from outside

    @cached_property
    def box(self) -> Box:
        return Box.around(self.vertices)

    @cached_property
    def area_vectors(self) -> Array:
        a, b, c = self.vertices[self.faces.T]
        return np.cross(b - a, c - a) / 2

    @cached_property
    def normals(self) -> Array:
        return unit_vectors(self.area_vectors)

    @property
    def sound(self) -> bool:
        """Whether compiled loops may trust it."""
        shaped = all(array.ndim == 2 and array.shape[1] == 3 and len(array) for array in (self.vertices, self.faces))
        typed = (self.vertices.dtype, self.faces.dtype) == (np.float64, np.int32)
        indexed = shaped and typed and 0 <= self.faces.min() <= self.faces.max() < len(self.vertices)
        return bool(indexed and np.isfinite(self.vertices).all())

    def moved(self, pose: Pose) -> Mesh:
        return Mesh(pose.apply(self.vertices), self.faces)

    def samples(self, count: int) -> tuple[Array, Array]:
        """Points (count, 3) spread evenly by area, in a random order, and their normals."""
        rng, areas = np.random.default_rng(0), np.cumsum(np.linalg.norm(self.area_vectors, axis=1))
        faces = rng.permutation(np.searchsorted(areas, (np.arange(count) + 0.5) * areas[-1] / count))
        weights = rng.dirichlet(np.ones(3), count)
        return np.einsum("nk,nki->ni", weights, self.vertices[self.faces[faces]]), self.normals[faces]


@dataclass(frozen=True, eq=False)
class CadModel:
    """A mesh in its own frame, as the technician gave it."""

    mesh: Mesh
    distance: float | None = None  # metres from the camera at work, roughly; photos tell it where there are any

    def save(self, stream: BinaryIO) -> None:
        np.savez(stream, vertices=self.mesh.vertices, faces=self.mesh.faces, distance=np.array([self.distance or 0.0]))

    @staticmethod
    def load(path: Path) -> CadModel:
        try:
            arrays = read_arrays(path)
            if not (mesh := Mesh(arrays["vertices"], arrays["faces"])).sound:
                raise ValueError("its arrays do not fit together")
            return CadModel(mesh, float(arrays["distance"][0]) or None)
        except DAMAGE as error:
            raise BadInput(
                "The stored CAD model is missing or damaged. Give the part its file again.", PartCause.MODEL_DAMAGED
            ) from error
