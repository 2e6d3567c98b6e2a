"""Reading CAD files, and writing meshes."""

from __future__ import annotations

from io import BytesIO
from pathlib import Path

import numpy as np

from core.errors import BadInput, GeneralCause
from core.files import MB, read_bytes, save
from core.parts import Mesh, PartCause

METRES_PER_UNIT = {"mm": 0.001, "cm": 0.01, "in": 0.0254, "m": 1.0}
WITH_UNIT = (".step", ".stp", ".glb", ".gltf")  # STEP states its unit, and glTF's is the metre
WITHOUT_UNIT = (".stl", ".obj", ".ply")
MESH_SUFFIXES = WITH_UNIT + WITHOUT_UNIT
MAX_BYTES, MAX_FACES = 100 * MB, 1_000_000
MIN_DIAGONAL_M, MAX_DIAGONAL_M = 0.003, 2.0
STEP_DEFLECTION_MM, STEP_ANGLE_RAD = 0.02, 0.2  # how closely triangles follow a curved face
MIN_THICKNESS = 1e-4  # of the diagonal
EXPORT_AGAIN = "Export it from CAD again."


def read_mesh(path: Path, unit: str | None = None) -> Mesh:
    """In metres, in the file's own frame. A `unit` is needed only where the format has none, and counts only there."""
    suffix = path.suffix.lower()
    if suffix not in MESH_SUFFIXES:
        raise BadInput(f"{path.name} is not STEP, STL, OBJ, PLY or glTF. {EXPORT_AGAIN}", PartCause.MESH_UNUSABLE)
    if suffix in WITHOUT_UNIT and unit not in METRES_PER_UNIT:
        raise BadInput(
            f"{path.name} does not say what unit it is in. Give one of {', '.join(METRES_PER_UNIT)}.",
            PartCause.MESH_UNIT,
        )
    content = read_bytes(path, "CAD model", MAX_BYTES)
    try:
        mesh = _parsed(path, content)
    except BadInput:
        raise
    except Exception as error:  # each format's parser fails in its own way
        raise BadInput(f"{path.name} is damaged or cut short. {EXPORT_AGAIN}", PartCause.MESH_UNUSABLE) from error
    scale = METRES_PER_UNIT[unit] if unit and suffix in WITHOUT_UNIT else 1.0
    if not MIN_DIAGONAL_M <= (diagonal := scale * mesh.box.diagonal) <= MAX_DIAGONAL_M:
        fitting = [
            n for n, each in METRES_PER_UNIT.items() if MIN_DIAGONAL_M <= each * mesh.box.diagonal <= MAX_DIAGONAL_M
        ]
        remedy = (
            f"Is it in {' or '.join(fitting)}?" if fitting and suffix in WITHOUT_UNIT else "Export it at its true size."
        )
        raise BadInput(
            f"{path.name} would be {1000 * diagonal:,.6g} mm across, and a part must be {1000 * MIN_DIAGONAL_M:.0f} to "
            f"{1000 * MAX_DIAGONAL_M:,.0f} mm. {remedy}",
            PartCause.MESH_UNIT,
        )
    return Mesh(scale * mesh.vertices, mesh.faces)


def write_mesh(mesh: Mesh, path: Path, unit: str = "mm") -> None:
    """In the format of the file's suffix. glTF is always in metres."""
    import trimesh

    if (suffix := path.suffix.lower()) not in (*WITHOUT_UNIT, ".glb"):
        raise BadInput(f"{path.name} must end in .stl, .obj, .ply or .glb.", GeneralCause.WRONG_USAGE)
    vertices = mesh.vertices / (METRES_PER_UNIT[unit] if suffix in WITHOUT_UNIT else 1)
    trimesh.Trimesh(vertices, mesh.faces, process=False).export(stream := BytesIO(), suffix[1:])
    save(path, stream.getvalue())


def _parsed(path: Path, content: bytes) -> Mesh:
    import trimesh

    kind = path.suffix.lower()[1:]
    options = {"tol_linear": STEP_DEFLECTION_MM, "tol_angular": STEP_ANGLE_RAD} if kind in ("step", "stp") else {}
    beside = trimesh.resolvers.FilePathResolver(str(path)) if kind == "gltf" else None  # for its buffers
    scene = trimesh.load_scene(BytesIO(content), kind, beside, skip_materials=True, process=False, **options)
    bodies = [scene.geometry[scene.graph[node][1]] for node in scene.graph.nodes_geometry]
    if (count := sum(len(getattr(each, "faces", ())) for each in bodies)) > MAX_FACES:
        raise BadInput(
            f"{path.name} has {count:,} triangles, and {MAX_FACES:,} are the most. Export it more coarsely.",
            GeneralCause.FILE_TOO_LARGE,
        )
    if not count:
        raise BadInput(f"{path.name} holds no surface, or is cut short. {EXPORT_AGAIN}", PartCause.MESH_UNUSABLE)
    joined = scene.to_mesh()
    if not Mesh(np.array(joined.vertices, float), np.array(joined.faces, np.int32)).sound:
        raise ValueError("a vertex is no number, or a face has none")
    # Welded, so that faces know their neighbours, and only then scaled, since trimesh's tolerances are absolute.
    size = float(np.linalg.norm(joined.extents))
    welded = trimesh.Trimesh(joined.vertices / size, joined.faces, process=False)
    welded.merge_vertices(digits_vertex=6)
    welded.update_faces(welded.nondegenerate_faces() & welded.unique_faces())
    welded.remove_unreferenced_vertices()
    if np.linalg.svd(welded.vertices - welded.vertices.mean(axis=0), compute_uv=False)[2] < MIN_THICKNESS:
        raise BadInput(f"{path.name} is a flat sheet with no thickness. Export the solid.", PartCause.MESH_UNUSABLE)
    if welded.volume < 0:
        welded.invert()
    return Mesh(size * np.array(welded.vertices), np.array(welded.faces, np.int32))
