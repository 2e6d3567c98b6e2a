"""Adding meshes and pictures to a MuJoCo scene."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import mujoco
import numpy as np
from numpy.typing import ArrayLike

from core.arrays import Array, Image


def add_box(body: mujoco.MjsBody, corner: ArrayLike, opposite: ArrayLike, **geom: Any) -> None:  # noqa: ANN401
    centre, size = np.add(corner, opposite) / 2, np.abs(np.subtract(corner, opposite)) / 2
    body.add_geom(type=mujoco.mjtGeom.mjGEOM_BOX, pos=centre, size=size, **geom)


def add_hull(model: mujoco.MjSpec, body: mujoco.MjsBody, points: Array, **geom: Any) -> None:  # noqa: ANN401
    """The convex hull of points (n, 3)."""
    mesh = model.add_mesh(name=f"mesh {len(model.meshes)}", uservert=points.ravel())
    body.add_geom(type=mujoco.mjtGeom.mjGEOM_MESH, meshname=mesh.name, **geom)


def add_flat(
    model: mujoco.MjSpec, body: mujoco.MjsBody, polygons: Sequence[Array], material: str, uv: Sequence[Array] = ()
) -> None:
    """Convex polygons (n, 3), anticlockwise from outside, that are seen but not felt.

    `uv` (n, 2) are where their corners lie in the material's picture, from 0 to 1 rightwards and downwards.
    """
    firsts = np.cumsum([0, *map(len, polygons)])
    fans = [
        (first, first + k, first + k + 1)
        for first, polygon in zip(firsts, polygons, strict=False)
        for k in range(1, len(polygon) - 1)
    ]
    mesh = model.add_mesh(
        name=f"mesh {len(model.meshes)}",
        uservert=np.vstack(polygons).ravel(),
        userface=np.ravel(fans),
        usertexcoord=np.ravel([value for polygon in uv for value in polygon]),
        inertia=mujoco.mjtMeshInertia.mjMESH_INERTIA_SHELL,
    )
    body.add_geom(type=mujoco.mjtGeom.mjGEOM_MESH, meshname=mesh.name, material=material)


def add_picture(model: mujoco.MjSpec, name: str, picture: Image) -> None:
    """A matt material of that name."""
    height, width = picture.shape[:2]
    texture = model.add_texture(name=name, type=mujoco.mjtTexture.mjTEXTURE_2D, width=width, height=height, nchannel=3)
    texture.data = picture[..., ::-1].tobytes()
    model.add_material(name=name, specular=0).textures[mujoco.mjtTextureRole.mjTEXROLE_RGB] = name
