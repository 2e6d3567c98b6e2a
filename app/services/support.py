"""Bundles: zip files for someone who is not at the station."""

from __future__ import annotations

import json
import os
import platform
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import replace
from importlib.metadata import distributions
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

from app.runtime.log_file import LOG_FILE, program_title
from app.services.exports import saved_whole, time_stamp
from core.jobs.steps import STEPS_ADAPTER
from database import Workspace
from database.cells import StoredCalibration
from database.columns import CAMERA, MOUNTING, TAUGHT


@contextmanager
def bundle_at(path: Path, report: Mapping[str, object]) -> Iterator[ZipFile]:
    """It begins with `report.json`, which names the program."""
    with saved_whole(path) as stream, ZipFile(stream, "w", ZIP_DEFLATED, strict_timestamps=False) as bundle:
        bundle.writestr("report.json", json.dumps({"program": program_title(), **report}, indent=2, ensure_ascii=False))
        yield bundle


def described(stored: StoredCalibration) -> dict[str, object]:
    calibration = stored.calibration
    return {
        "cell": str(stored.cell),
        "lens": calibration.camera and CAMERA.encode(calibration.camera),
        "mounting": MOUNTING.encode(replace(calibration, camera=None)),
    }


def save_support_bundle(workspace: Workspace, path: Path | None = None) -> Path:
    """The log, the system and the settings, by default into the workspace. No password is kept, so none can get in."""
    path = path or workspace.folder / "support" / f"Pegwright support {time_stamp()}.zip"
    report: dict[str, object] = {
        "system": {
            "machine": platform.machine(),
            "processors": os.cpu_count(),
            "free_disk_mb": shutil.disk_usage(workspace.folder).free // 10**6,
        },
        "libraries": dict(sorted((found.name, found.version) for found in distributions())),
    }
    try:
        report |= _settings(workspace)
    except Exception as error:  # the catalog may be what is broken, and the log must still get out
        report["settings_unreadable"] = repr(error)
    with bundle_at(path, report) as bundle:
        for log in workspace.folder.glob(f"{LOG_FILE}*"):
            with suppress(FileNotFoundError):  # it was rotated just now
                bundle.write(log, log.name)
    return path


def _settings(workspace: Workspace) -> dict[str, object]:
    in_use = {stored.cell: stored for stored in reversed(workspace.cells.calibrations())}
    places = {cell.arm: workspace.cells.taught(cell.arm) for cell in in_use}
    return {
        "devices": workspace.cells.choice(),
        "cells": [described(stored) for stored in in_use.values()],
        "places": {arm: TAUGHT.encode(taught) for arm, taught in places.items() if taught},
        "jobs": {job.name: STEPS_ADAPTER.dump_python(job.steps, mode="json") for job in workspace.jobs.all()},
    }
