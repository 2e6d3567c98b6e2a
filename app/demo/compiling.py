"""Compiling the hot loops ahead of their first use."""

from __future__ import annotations

from pathlib import Path
from tempfile import TemporaryDirectory

from app.demo.nut_job import taught_part
from app.demo.parts import add_demo_part
from core.pose import Tracker
from core.progress import Progress
from core.sim.aubo import AuboCell
from database import Workspace


def compile_kernels(progress: Progress) -> None:
    """Into the user's cache. Numba compiles for the types that it meets, so the only sure way is to do the work once.

    That is teaching and finding a printed part and a plain one, and drawing the AUBO cell.
    """
    with TemporaryDirectory() as folder, Workspace(Path(folder)) as workspace:
        printed = add_demo_part(workspace, "carton", progress.stretch(0, 0.3)).id
        plain = taught_part(workspace, "nut", progress.stretch(0.3, 0.95))
        for part_id in progress.stretch(0.95, 1).over((printed, plain), "Finding the parts"):
            model = workspace.parts.model(part_id)
            Tracker({"part": model}, model.camera)
    cell = AuboCell()
    cell.camera.read()
    cell.overview()
