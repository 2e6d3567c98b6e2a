"""Putting what has been measured into a cell's calibration, and writing samples and reports out."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from app.services.exports import save_picture, write_csv
from core.calibration import HAND_EYE, LENS, TCP, Calibration, CalibrationVerdict
from core.calibration.boards import Board, board_json
from core.calibration.hand_eye import AXES, USUAL_HEADER, HandEye, HandEyeSample, TcpFit
from core.calibration.lens import cell_centres, save_camera
from core.files import save
from core.geometry import Intrinsics, Pose
from core.imaging import Photo
from core.progress import Progress
from database.cells import StoredReport

SAME_LENS = 0.3  # pixels


def with_lens(calibration: Calibration, camera: Intrinsics, verdict: CalibrationVerdict | None) -> Calibration:
    """Hand-eye takes up the errors of the lens that it was solved with, so it does not outlast that lens."""
    old, pixels = calibration.camera, cell_centres(camera.size)
    verdicts = {key: verdict for key, verdict in calibration.verdicts.items() if key != LENS}
    if not (old and np.abs(camera.project(old.rays(pixels)) - pixels).max() < SAME_LENS):
        calibration = replace(calibration, hand_eye=None, board_pose=None)
        verdicts.pop(HAND_EYE, None)
    return replace(calibration, camera=camera, verdicts=verdicts | ({LENS: verdict} if verdict else {}))


def with_hand_eye(calibration: Calibration, solved: HandEye) -> Calibration:
    return replace(
        calibration,
        mount=solved.mount,
        hand_eye=solved.stand_from_camera,
        board_pose=solved.fit.carrier_from_board,
        verdicts={**calibration.verdicts, HAND_EYE: solved.verdict},
    )


def with_tool_point(calibration: Calibration, found: TcpFit) -> Calibration:
    """Touches fix no direction, so the tool keeps its axes."""
    tool = Pose(calibration.flange_from_tool.rotation, found.tip)
    return replace(calibration, flange_from_tool=tool, verdicts={**calibration.verdicts, TCP: found.verdict})


def export_samples(
    folder: Path,
    samples: Sequence[HandEyeSample],
    photos: Mapping[str, Photo],
    board: Board,
    camera: Intrinsics,
    progress: Progress,
) -> None:
    """All that `calibrate hand-eye`, or an import, needs to solve them again."""
    rows: list[Sequence[object]] = [USUAL_HEADER.split(",")]
    for number, sample in enumerate(progress.over(samples, "Saving the photos"), 1):
        save_picture(folder / (name := f"{number:03}.png"), photos[sample.name].load())
        rows.append([name, *sample.base_from_flange.translation.tolist(), *sample.base_from_flange.rotvec.tolist()])
    write_csv(folder / "robot.csv", rows)
    save(folder / "board.json", board_json(board).encode())
    save_camera(folder / "camera.yml", camera)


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
