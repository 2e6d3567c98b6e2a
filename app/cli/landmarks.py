"""`pegwright landmarks`: a connector's labels in and out, its training, and finding it in photos."""

from __future__ import annotations

from pathlib import Path
from time import perf_counter
from typing import Annotated, Literal

import typer

from app.cli.common import emit, open_workspace, progress_bar, say
from app.cli.parts import Photos

landmarks = typer.Typer(help="Label, train and find a connector's landmarks.", no_args_is_help=True)

Name = Annotated[str, typer.Argument(metavar="NAME", help="The connector's name.")]


@landmarks.command("import")
def import_(
    context: typer.Context,
    name: Name,
    place: Annotated[Path, typer.Argument(metavar="FOLDER", help="Photos with their label files, or one such file.")],
) -> None:
    """Add photos with LabelMe points or COCO keypoints. The connector is created if it is new."""
    from app.services.connectors.photos import import_labelled

    with progress_bar() as progress:
        imported = import_labelled(open_workspace(context), name, place, progress)
    for line in (*imported.notes, imported.summary):
        say(line)
    connector = imported.connector
    row = {"connector": connector.name, "landmarks": connector.landmarks}
    emit(row | {"photos": connector.photos, "labelled": connector.labelled, "notes": len(imported.notes)})


@landmarks.command()
def train(context: typer.Context, name: Name) -> None:
    """Train P2HNet on the labelled photos, and print its error on those held out."""
    from app.services.connectors.models import report_of, title_of, train
    from app.services.connectors.wording import scores

    workspace = open_workspace(context)
    with progress_bar() as progress:
        model = train(workspace, workspace.connectors.named(name).id, progress)
    report = report_of(model)
    say(f"{title_of(model)}, on the photos that were held out:")
    for figure, value in scores(report).items():
        say(f"  {figure}: {value}")
    row = {"connector": model.connector, "version": model.version, "held_out": len(report.photos)}
    emit(
        row | {"instances": report.instances, "found": report.found, "false": report.false, "median_px": report.median}
    )


@landmarks.command()
def detect(
    context: typer.Context,
    name: Name,
    photos: Photos,
    method: Annotated[
        Literal["p2hnet", "orb"], typer.Option(help="The newest network, or the baseline, which needs no training.")
    ] = "p2hnet",
) -> None:
    """Find the connector in each photo, and print each instance's landmarks."""
    from core.imaging import checked_paths, photo_at

    paths = checked_paths(photos)

    from app.services.connectors.models import baseline_of, finder_of, newest_network
    from core.landmarks import LandmarkFinder

    with open_workspace(context) as workspace:  # closed before the slow part, so that the window can open meanwhile
        connector = workspace.connectors.named(name)
        model = newest_network(workspace, connector) if method == "p2hnet" else None
        finder: LandmarkFinder = finder_of(model) if model else baseline_of(workspace, connector.id)
    names = (model or connector).landmarks
    for photo in map(photo_at, paths):
        image, began = photo.load(), perf_counter()
        found = finder.find(image)
        ms = 1000 * (perf_counter() - began)
        instances = [dict(zip(names, one.pixels.round(3).tolist(), strict=True)) for one in found]
        confidences = [round(float(one.confidence), 3) for one in found]
        emit({"image": photo.name, "instances": instances, "confidences": confidences, "ms": ms})


@landmarks.command()
def export(
    context: typer.Context,
    name: Name,
    folder: Annotated[Path, typer.Argument(metavar="FOLDER", help="It is created if it is new.")],
    kind: Annotated[Literal["labelme", "coco"], typer.Option("--format", help="Of the label files.")] = "labelme",
) -> None:
    """Write the photos, with their labels as LabelMe points or COCO keypoints."""
    from app.services.connectors.label_export import export_labels

    workspace = open_workspace(context)
    connector = workspace.connectors.named(name)
    with progress_bar() as progress:
        photos, labelled = export_labels(workspace, connector.id, folder, kind, progress)
    emit({"connector": connector.name, "photos": photos, "labelled": labelled})
