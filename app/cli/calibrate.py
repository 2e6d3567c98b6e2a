"""Calibrating a camera from a folder of photos."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from app.cli.common import emit, open_workspace, progress_bar, say
from app.cli.parts import Photos
from core.errors import BadInput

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
    from core.imaging import photo_paths, photos_of_one_camera

    sheet, paths = read_board(board), photo_paths(photos)
    dropped = _dropped(drop, paths)
    found = photos_of_one_camera([path for path in paths if path.name not in dropped])

    from app.services.calibration.from_photos import LEFT_OUT, detect_boards
    from core.calibration.lens import fit_lens, save_camera, save_ros_camera

    open_workspace(context).close()
    with progress_bar() as progress:
        seen = detect_boards(found, sheet, None, progress)
    lens = fit_lens(seen.markers, seen.size)
    for path, write in ((opencv, save_camera), (ros, save_ros_camera)):
        if path:
            write(path, lens.camera)
    row = {"camera_matrix": lens.camera.matrix.tolist(), "distortion": lens.camera.distortion.tolist()}
    set_aside = seen.set_aside | {name: LEFT_OUT for name in seen.markers if name not in lens.misses}
    _report(row | {"image_size": seen.size, "held_out_px": lens.misses}, lens.verdict, set_aside)


@calibrate.command("hand-eye")
def hand_eye(
    context: typer.Context,
    photos: Photos,
    board: BoardFile,
    camera: Annotated[Path, typer.Option(metavar="FILE", help="The lens's calibration.")],
    robot_poses: Annotated[Path, typer.Option(metavar="CSV", help="The flange's pose for each photo.")],
    mount: Annotated[Literal["wrist", "fixed"], typer.Option(case_sensitive=False, help="Where the camera is.")],
    convention: Annotated[
        Literal["rotvec", "wxyz", "xyzw", "fixed-xyz", "zyx", "xyz", "zyz"] | None,
        typer.Option(case_sensitive=False, help=f"How the CSV gives a rotation. {BY_HEADER}"),
    ] = None,
    lengths: Annotated[Literal["m", "mm"] | None, typer.Option(help=BY_HEADER)] = None,
    angles: Annotated[Literal["rad", "deg"] | None, typer.Option(help=BY_HEADER)] = None,
    drop: Dropped = None,
) -> None:
    """Print flange_from_camera, or for a fixed camera base_from_camera, with a verdict."""
    from core.calibration.boards import read_board
    from core.calibration.hand_eye import RotationForm, Stated, read_robot_csv
    from core.calibration.lens import read_camera
    from core.imaging import photo_paths, photos_of_one_camera

    sheet, lens = read_board(board), read_camera(camera)
    table = read_robot_csv(robot_poses, Stated(RotationForm(convention) if convention else None, lengths, angles))
    paths = photo_paths(photos)
    found, dropped = photos_of_one_camera(paths, lens), _dropped(drop, paths)

    from app.services.calibration.from_photos import tabled_samples
    from core.calibration import Mount
    from core.calibration.hand_eye import calibrate_hand_eye

    open_workspace(context).close()
    where = Mount(mount)
    with progress_bar() as progress:
        tabled = tabled_samples(found, sheet, lens, table, where, progress)
    solved = calibrate_hand_eye([sample for sample in tabled.samples if sample.name not in dropped], where)
    say(f"The robot's poses were read as {tabled.convention}.")
    row = {
        f"{where.stand}_from_camera": solved.stand_from_camera.matrix.tolist(),
        f"{where.carrier}_from_board": solved.fit.carrier_from_board.matrix.tolist(),
        "convention": asdict(tabled.convention),
        "held_out": {name: {"mm": mm, "deg": degrees} for name, (mm, degrees) in solved.misses.items()},
    }
    _report(row, solved.verdict, tabled.set_aside)


def _dropped(names: list[str] | None, paths: list[Path]) -> set[str]:
    from core.imaging import by_photo

    photos = [path.name for path in paths]
    dropped = {photo for name in names or () for photo in by_photo({name: None}, photos, "--drop")}
    if len(dropped) == len(photos):
        raise BadInput("Every photo was dropped. Keep some.")
    return dropped


def _report(row: Mapping[str, object], verdict: CalibrationVerdict, set_aside: Mapping[str, str]) -> None:
    outcome = "pass" if verdict.passed else "fail"
    for photo, why in set_aside.items():
        say(f"{photo} was set aside: {why}.")
    say(f"Verdict: {outcome}.")
    for line in (*(f"{name}: {value}" for name, value in verdict.values.items()), *verdict.advice):
        say(f"  {line}")
    emit({**row, "verdict": outcome, **asdict(verdict)})
