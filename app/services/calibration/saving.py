"""Writing a check's report out."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from app.services.exports import write_csv
from core.calibration.hand_eye import AXES
from database.cells import StoredReport


def export_report(path: Path, report: StoredReport, cell: str) -> None:
    verdict, details = report.verdict, report.details
    rows: list[Sequence[object]] = [
        ("Check", report.kind),
        ("Verdict", "pass" if verdict.passed else "fail"),
        ("Time", report.created.astimezone().isoformat(timespec="seconds")),
        ("Cell", cell),
        ("Calibration version", report.version),
    ]
    if "part" in details:
        rows.append(("Part", details["part"]))
    if "point_mm" in details:
        rows.append(("Point (mm)", *np.round(details["point_mm"], 3).tolist()))
    rows += [*(("Remedy", line) for line in verdict.advice), (), ("Figure", "Value", "Unit", "Limit")]
    rows += [(figure.name, round(figure.value, 4), figure.unit, figure.limit) for figure in verdict.figures]
    if "deviations" in details:
        rows += [(), ("View", *(f"Δ{axis} ({unit})" for axis, unit in AXES.items()))]
        rows += [(number, *row) for number, row in enumerate(np.round(details["deviations"], 4).tolist(), 1)]
    write_csv(path, rows)
