"""Teaching, locating and listing parts."""

from __future__ import annotations

from enum import StrEnum
from math import degrees
from pathlib import Path
from typing import Annotated

import typer

from app.cli.common import emit, open_workspace, progress_bar, say
from core.errors import BadInput

commands = typer.Typer()

PartName = Annotated[str, typer.Argument(metavar="PART", help="The part's name.")]
Photos = Annotated[Path, typer.Argument(metavar="PHOTOS", help="A folder of photos.")]


class LocateMethod(StrEnum):
    DEFAULT = "default"
    PAPER = "paper"


@commands.command()
def teach(
    context: typer.Context,
    name: PartName,
    photos: Photos,
    board: Annotated[Path | None, typer.Option(metavar="FILE", help="The marker board in the photos.")] = None,
    poses: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Each photo's camera_from_board, in place of a board.")
    ] = None,
    camera: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The camera's calibration. By default the photos give it.")
    ] = None,
) -> None:
    """Teach a part from photos, and print its board_from_part."""
    if (board is None) == (poses is None):
        raise BadInput("Teaching needs to know where each photo was taken. Give either --board FILE or --poses FILE.")
    from core.calibration import read_poses
    from core.calibration.boards import read_board
    from core.calibration.lens import read_camera
    from core.imaging import fit_upright, photo_paths

    paths, sheet = photo_paths(photos), read_board(board) if board else None
    lens = read_camera(camera) if camera else None
    placed = read_poses(poses, [path.name for path in paths]) if poses else {}
    upright = fit_upright(paths, lens)

    # Only now, so that a wrong file is refused at once.
    from app.services.parts.teaching import teach_new_part, views_of_files
    from app.services.parts.wording import findings, headline, needs, symmetry_in_words

    views = views_of_files(paths, upright, sheet, lens, placed)
    with progress_bar() as progress:
        part, build, earlier = teach_new_part(open_workspace(context), name, views, progress)

    if earlier:
        say(f"The part that was named '{part.name}' is kept, with its photos, as '{earlier}'.")
    for photo, why in build.set_aside.items():
        say(f"{photo} was set aside: {why}.")
    if verdict := build.model.verdict:
        say(f"'{part.name}': {headline(verdict).lower()}.")
        for line in (*(f"{figure}: {value}" for figure, value in findings(verdict).items()), *verdict.advice):
            say(f"  {line}")
    say(f"  {needs(build.model.plain, trained=False)}" + " Run: pegwright train PART" * build.model.plain)
    if (proposed := build.model.proposed) and proposed.matters:
        say(f"  Its symmetry seems to be {symmetry_in_words(proposed)} Run: pegwright symmetry PART --confirm")
    frame = build.model.frame
    box = [frame.box.low.tolist(), frame.box.high.tolist()]
    emit({"part": part.name, "board_from_part": frame.board_from_part.matrix.tolist(), "box": box, "good": part.good})


@commands.command()
def symmetry(
    context: typer.Context,
    name: PartName,
    confirm: Annotated[bool, typer.Option("--confirm", help="Confirm it as it is shown.")] = False,
    folds: Annotated[
        int | None,
        typer.Option(min=0, max=36, metavar="N", help="Confirm that it fits its place in N ways: 1 is none, 0 round."),
    ] = None,
    flips: Annotated[bool | None, typer.Option(help="Confirm whether face up is the same as face down.")] = None,
) -> None:
    """Print a plain part's symmetry, or confirm it. Until then, poses that look alike leave it uncertain."""
    from app.services.parts.symmetry import confirm_symmetry, symmetry_of
    from app.services.parts.wording import symmetry_in_words

    workspace = open_workspace(context)
    part = workspace.parts.named(name)
    model = workspace.parts.model(part.id)
    shown = symmetry_of(part, model)
    if confirm := confirm or folds is not None or flips is not None:
        choice = shown.folds if folds is None else folds, shown.flips if flips is None else flips
        shown = confirm_symmetry(workspace, part, model, *choice)
    confirmed = confirm or model.symmetry is not None
    say(f"{'Confirmed' if confirmed else 'Proposed'}: {symmetry_in_words(shown)}")
    emit({"part": part.name, "folds": int(shown.folds), "flips": bool(shown.flips), "confirmed": confirmed})


@commands.command()
def train(context: typer.Context, name: PartName) -> None:
    """Train a part's detector from its teaching photos, and print how it did on those held out."""
    from app.services.parts.detectors import train_detector

    workspace = open_workspace(context)
    part = workspace.parts.named(name)
    with progress_bar() as progress:
        score = train_detector(workspace, part, progress)
    turn = None if score.turn is None else degrees(score.turn)
    emit(
        {"part": part.name, "pasted": score.pasted, "found": score.found, "error_px": score.error_px, "turn_deg": turn}
    )


@commands.command()
def locate(
    context: typer.Context,
    name: PartName,
    photos: Photos,
    camera: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The camera's calibration. By default, that of teaching.")
    ] = None,
    start: Annotated[Path | None, typer.Option(metavar="FILE", help="A rough camera_from_part for each photo.")] = None,
    track: Annotated[bool, typer.Option("--track", help="The photos are frames of a video.")] = False,
    method: Annotated[
        LocateMethod, typer.Option(case_sensitive=False, help="'paper' runs the paper's chain alone, for comparison.")
    ] = LocateMethod.DEFAULT,
) -> None:
    """Find a part in each photo, and print its state and camera_from_part."""
    if track and method is LocateMethod.PAPER:
        raise BadInput("The paper's method takes each photo alone. Leave out --track, or --method paper.")
    from core.calibration import read_poses
    from core.calibration.lens import read_camera
    from core.imaging import checked_paths, photos_of_one_camera

    paths, given = checked_paths(photos), read_camera(camera) if camera else None
    starts = read_poses(start, [path.name for path in paths]) if start else {}
    with open_workspace(context) as workspace:  # closed before the slow part, so that the window can open meanwhile
        part = workspace.parts.named(name)
        model = workspace.parts.model(part.id)
    lens = given or model.camera
    frames = photos_of_one_camera(paths, lens)

    from app.services.parts.locating import described, locate_photos

    located = locate_photos(part.name, model, frames, lens, starts, track=track, paper=method is LocateMethod.PAPER)
    for photo, estimate, seconds in located:
        emit({"image": photo.name, "ms": 1000 * seconds} | described(estimate))


@commands.command()
def parts(context: typer.Context) -> None:
    """List the parts of the workspace."""
    for part in open_workspace(context).parts.all():
        row = {"part": part.name, "photos": part.photos, "build": part.build}
        emit(row | {"good": part.good, "outdated": part.outdated})
