"""Calibrating a camera from a folder of photos, or a video."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from app.cli.common import emit, open_api, progress_bar, say
from app.cli.parts import Photos

if TYPE_CHECKING:
    from core.calibration import CalibrationVerdict

calibrate = typer.Typer(help="Calibrate a camera's lens, or its place on or beside an arm.", no_args_is_help=True)

BoardFile = Annotated[Path, typer.Option(metavar="FILE", help="The board in the photos.")]
Dropped = Annotated[list[str] | None, typer.Option(metavar="NAME", help="A photo to leave out. May be repeated.")]
BY_HEADER = "By default as the header says, or else as fits the photos."


@calibrate.command()
def camera(
    context: typer.Context,
    photos: Photos,
    board: BoardFile,
    drop: Dropped = None,
    opencv: Annotated[Path | None, typer.Option(metavar="FILE", help="Also write OpenCV's camera file.")] = None,
    ros: Annotated[Path | None, typer.Option(metavar="FILE", help="Also write ROS's camera file.")] = None,
) -> None:
    """Print the lens's camera_matrix and distortion, with a verdict."""
    from core.calibration.boards import read_board
    from core.calibration.lens import save_camera, save_ros_camera

    sheet, service = read_board(board), open_api(context, read_only=True).calibration
    with progress_bar() as progress:
        lens, set_aside = service.lens_from_photos(photos, sheet, progress, drop or ())
    verdict = lens.verdict
    for path, write in ((opencv, save_camera), (ros, save_ros_camera)):
        if path and path.exists() and not verdict.passed:
            say(
                f"{path} is left as it was, since this calibration has failed. Give a new name to save it all the same."
            )
        elif path:
            write(path, lens.camera)
    row = {"camera_matrix": lens.camera.matrix.tolist(), "distortion": lens.camera.distortion.tolist()}
    _report(row | {"image_size": lens.camera.size, "held_out_px": lens.residuals}, verdict, set_aside)


@calibrate.command("hand-eye")
def hand_eye(
    context: typer.Context,
    photos: Photos,
    board: BoardFile,
    camera: Annotated[Path, typer.Option(metavar="FILE", help="The lens's calibration.")],
    robot_poses: Annotated[Path, typer.Option(metavar="FILE", help="The flange's pose for each photo.")],
    mount: Annotated[Literal["wrist", "fixed"], typer.Option(case_sensitive=False, help="Where the camera is.")],
    convention: Annotated[
        Literal["rotvec", "wxyz", "xyzw", "fixed-xyz", "zyx", "xyz", "zyz"] | None,
        typer.Option(case_sensitive=False, help=f"How the file gives a rotation. {BY_HEADER}"),
    ] = None,
    lengths: Annotated[Literal["m", "mm"] | None, typer.Option(help=BY_HEADER)] = None,
    angles: Annotated[Literal["rad", "deg"] | None, typer.Option(help=BY_HEADER)] = None,
    drop: Dropped = None,
) -> None:
    """Print flange_from_camera, or for a fixed camera base_from_camera, with a verdict."""
    from core.calibration import Mount
    from core.calibration.boards import read_board
    from core.calibration.hand_eye import RotationForm, Stated, read_robot_poses
    from core.calibration.lens import read_camera

    sheet, lens, where = read_board(board), read_camera(camera, photos), Mount(mount)
    table = read_robot_poses(robot_poses, Stated(RotationForm(convention) if convention else None, lengths, angles))
    service = open_api(context, read_only=True).calibration
    with progress_bar() as progress:
        solved, posed = service.hand_eye_from_photos(photos, sheet, lens, table, where, progress, drop or ())
    read = posed.convention
    say(f"The robot's poses were read as {read}.")
    row = {
        f"{where.stand}_from_camera": solved.stand_from_camera.matrix.tolist(),
        f"{where.carrier}_from_board": solved.fit.carrier_from_board.matrix.tolist(),
        "convention": {"turn": read.rotation, "length": read.length, "angle": read.angle},
        "held_out": {name: {"mm": mm, "deg": degrees} for name, (mm, degrees) in solved.residuals.items()},
    }
    _report(row, solved.verdict, posed.set_aside)


def _report(row: Mapping[str, object], verdict: CalibrationVerdict, set_aside: Mapping[str, str]) -> None:
    outcome = "pass" if verdict.passed else "fail"
    for photo, why in set_aside.items():
        say(f"{photo} was set aside: {why}.")
    say(f"Verdict: {outcome}.")
    for line in (*(f"{name}: {value}" for name, value in verdict.values.items()), *verdict.advice):
        say(f"  {line}")
    emit({**row, "verdict": outcome, **asdict(verdict)})
