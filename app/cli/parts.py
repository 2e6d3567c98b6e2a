"""Teaching, locating and listing parts."""

from __future__ import annotations

from enum import StrEnum
from math import degrees
from pathlib import Path
from typing import Annotated

import typer

from app.cli.common import emit, open_api, progress_bar, say

commands = typer.Typer()

PartName = Annotated[str, typer.Argument(metavar="PART", help="The part's name.")]
Photos = Annotated[Path, typer.Argument(metavar="PHOTOS", help="A folder of photos, or a video.")]


class MeshUnit(StrEnum):
    MM = "mm"
    CM = "cm"
    IN = "in"
    M = "m"


class LocateMethod(StrEnum):
    DEFAULT = "default"
    PAPER = "paper"


@commands.command()
def teach(
    context: typer.Context,
    name: PartName,
    photos: Annotated[
        Path | None, typer.Argument(metavar="[PHOTOS]", help="A folder of photos, or a video. A mesh needs none.")
    ] = None,
    board: Annotated[Path | None, typer.Option(metavar="FILE", help="The marker board in the photos.")] = None,
    poses: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Each photo's camera_from_board, in place of a board.")
    ] = None,
    camera: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The camera's calibration. By default the photos give it.")
    ] = None,
    clicks: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A pixel on the part in each of three photos, as JSON.")
    ] = None,
    mesh: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Its CAD model: STEP, STL, OBJ, PLY or glTF.")
    ] = None,
    mesh_unit: Annotated[MeshUnit | None, typer.Option(help="Of an STL, OBJ or PLY file.")] = None,
    distance_mm: Annotated[
        float | None,
        typer.Option(min=10, max=10_000, metavar="MM", help="With a mesh alone: the camera's distance at work."),
    ] = None,
) -> None:
    """Teach a part from photos, a video or a CAD model, and print its board_from_part."""
    with progress_bar() as progress:
        parts = open_api(context).parts
        taught = parts.teach(
            name,
            photos,
            board=board,
            poses=poses,
            camera=camera,
            clicks=clicks,
            mesh=mesh,
            mesh_unit=mesh_unit,
            distance=distance_mm and distance_mm / 1000,
            progress=progress,
        )
    from app.services.parts.wording import findings, headline, needs, size_in_words, symmetry_in_words

    part, build = taught.part, taught.build
    if taught.earlier:
        say(f"The part that was named '{part.name}' is kept, with its photos, as '{taught.earlier}'.")
    for job in taught.jobs:
        say(f"The job '{job}' still uses '{taught.earlier}'. To use the new part, choose it in the job's steps.")
    for photo, why in taught.set_aside.items():
        say(f"{photo} was set aside: {why}.")
    if verdict := build.model.verdict:
        say(f"'{part.name}': {headline(verdict).lower()}.")
        figures = {"Size": size_in_words(build.model.frame.box)} | findings(verdict)
        for line in (*(f"{figure}: {value}" for figure, value in figures.items()), *verdict.advice):
            say(f"  {line}")
    say(f"  {needs(build.model.textureless, trained=False)}" + " Run: pegwright train PART" * build.model.textureless)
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
    from app.services.parts.wording import symmetry_in_words

    api = open_api(context)
    part = api.catalog.parts.named(name)
    if confirm or folds is not None or flips is not None:
        api.parts.confirm_symmetry(part, folds, flips)
    shown, confirmed = api.parts.symmetry(part)
    say(f"{'Confirmed' if confirmed else 'Proposed'}: {symmetry_in_words(shown)}")
    emit({"part": part.name, "folds": int(shown.folds), "flips": bool(shown.flips), "confirmed": confirmed})


@commands.command()
def train(context: typer.Context, name: PartName) -> None:
    """Train a part's detector from its teaching photos, and print how it did on those held out."""
    api = open_api(context)
    part = api.catalog.parts.named(name)
    with progress_bar() as progress:
        score = api.parts.train(part, progress)
    rotation = None if score.rotation_error is None else degrees(score.rotation_error)
    emit(
        {
            "part": part.name,
            "pasted": score.pasted,
            "found": score.found,
            "error_px": score.error_px,
            "turn_deg": rotation,
        }
    )


@commands.command()
def locate(
    context: typer.Context,
    name: PartName,
    photos: Photos,
    camera: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="The camera's calibration. By default the folder's, or that of teaching."),
    ] = None,
    start: Annotated[Path | None, typer.Option(metavar="FILE", help="A rough camera_from_part for each photo.")] = None,
    track: Annotated[bool, typer.Option("--track", help="The photos are frames of a video.")] = False,
    method: Annotated[
        LocateMethod, typer.Option(case_sensitive=False, help="'paper' runs the paper's chain alone, for comparison.")
    ] = LocateMethod.DEFAULT,
) -> None:
    """Find a part in each photo or frame, and print its state and camera_from_part."""
    api, paper = open_api(context, read_only=True), method is LocateMethod.PAPER
    located = api.parts.locate(
        api.catalog.parts.named(name), photos, camera=camera, starts=start, track=track, paper=paper
    )
    from app.services.parts.locating import described
    from core.calibration.lens import camera_file_in
    from core.pose import Rejection

    if not camera and (own := camera_file_in(photos)):
        say(f"The camera's calibration is taken from {own}.")
    for photo, estimate, seconds in located:
        if estimate.rejection is Rejection.UNREADABLE:
            say(f"{photo.name} was set aside. {estimate.explanation}")
        emit({"image": photo.name, "ms": 1000 * seconds} | described(estimate))


@commands.command()
def surface(
    context: typer.Context,
    name: PartName,
    file: Annotated[Path, typer.Argument(metavar="FILE", help="Ending in .stl, .obj, .ply or .glb.")],
    mesh_unit: Annotated[MeshUnit, typer.Option(help="Of an STL, OBJ or PLY file.")] = MeshUnit.MM,
) -> None:
    """Save a part's surface as a mesh, in the part's frame."""
    api = open_api(context)
    api.parts.export_mesh(part := api.catalog.parts.named(name), file, mesh_unit)
    emit({"part": part.name, "file": str(file)})


@commands.command()
def parts(context: typer.Context) -> None:
    """List the parts of the workspace."""
    for part in open_api(context, read_only=True).catalog.parts.all():
        row = {"part": part.name, "photos": part.photos, "build": part.build}
        emit(row | {"good": part.good, "outdated": part.outdated})
