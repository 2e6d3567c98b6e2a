"""Compiling the hot loops ahead of their first use."""

from __future__ import annotations

from tempfile import TemporaryDirectory

from app.api import open_workspace
from core.pose import Tracker
from core.progress import Progress
from core.sim import CELLS, Cell


def compile_kernels(progress: Progress) -> None:
    """Into the user's cache. Numba compiles for the types that it meets, so the only sure way is to do the work once.

    That is teaching and finding a textured part and a textureless one, and drawing the AUBO cell.
    """
    with TemporaryDirectory() as folder, open_workspace(folder) as api:
        textured = api.demo.add_part("carton", progress.stretch(0, 0.3)).id
        textureless = api.demo.solid_part("nut", progress.stretch(0.3, 0.95)).id
        for part_id in progress.stretch(0.95, 1).over((textured, textureless), "Finding the parts"):
            model = api.catalog.parts.model(part_id)
            Tracker({"part": model}, model.camera)
    cell = Cell(CELLS["aubo"])
    cell.camera.read()
    cell.overview()
