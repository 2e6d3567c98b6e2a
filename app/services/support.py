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
from tempfile import gettempdir
from zipfile import ZIP_DEFLATED, ZipFile

from app.runtime.log_file import CRASH_FILE, LOG_FILE, program_title
from app.services.exports import time_stamp
from app.services.session import Service
from core.errors import BadInput
from core.files import saved_whole
from core.jobs import STEPS_ADAPTER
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


class SupportService(Service):
    def save_bundle(self, path: Path | None = None) -> Path:
        """The log, the system and the settings. No password is kept, so none can get in.

        By default it goes into the workspace, or into the folder for temporary files if that cannot be written.
        """
        if path:
            return self._save(path)
        name = f"Pegwright support {time_stamp()}.zip"
        try:
            return self._save(self._catalog.folder / "support" / name)
        except BadInput as error:
            try:
                return self._save(Path(gettempdir()) / name)
            except (BadInput, OSError):
                raise BadInput(f"{error} Or run: pegwright support FILE, on another disk.", error.cause) from None

    def _save(self, path: Path) -> Path:
        folder = self._catalog.folder
        report: dict[str, object] = {
            "system": {
                "machine": platform.machine(),
                "processors": os.cpu_count(),
                "free_disk_mb": shutil.disk_usage(folder).free // 10**6,
            },
            "libraries": dict(sorted((found.name, found.version) for found in distributions())),
        }
        try:
            report |= self._settings()
        except Exception as error:  # the catalog may be what is broken, and the log must still get out
            report["settings_unreadable"] = repr(error)
        with bundle_at(path, report) as bundle:
            for log in (*folder.glob(f"{LOG_FILE}*"), folder / CRASH_FILE):
                with suppress(FileNotFoundError):  # it was rotated just now, or there has been no crash
                    bundle.write(log, log.name)
        return path

    def _settings(self) -> dict[str, object]:
        cells = self._catalog.cells
        in_use = {stored.cell: stored for stored in reversed(cells.calibrations())}
        layouts = {cell.arm: cells.taught(cell.arm) for cell in in_use}
        return {
            "devices": cells.choice(),
            "cells": [described(stored) for stored in in_use.values()],
            "places": {arm: TAUGHT.encode(layout) for arm, layout in layouts.items() if layout},
            "jobs": {job.name: STEPS_ADAPTER.dump_python(job.steps, mode="json") for job in self._catalog.jobs.all()},
        }
