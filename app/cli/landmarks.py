"""`pegwright landmarks`: a connector's labels in and out, its training, and finding it in photos."""

from __future__ import annotations

from pathlib import Path
from time import perf_counter
from typing import Annotated, Literal

import typer

from app.cli.common import emit, open_api, progress_bar, say
from app.cli.parts import Photos
from core.errors import BadInput

landmarks = typer.Typer(help="Label, train and find a connector's landmarks.", no_args_is_help=True)

MIN_MS = 0.001
Name = Annotated[str, typer.Argument(metavar="NAME", help="The connector's name.")]


@landmarks.command("import")
def import_(
    context: typer.Context,
    name: Name,
    place: Annotated[
        Path, typer.Argument(metavar="FOLDER", help="Photos with their label files, one such file, or a video.")
    ],
) -> None:
    """Add photos with any LabelMe, COCO, CVAT or YOLO labels. The connector is created if it is new."""
    with progress_bar() as progress:
        imported = open_api(context).connectors.import_photos(name, place, progress)
    for line in (*imported.notes, imported.summary):
        say(line)
    connector = imported.connector
    row = {"connector": connector.name, "landmarks": connector.landmarks}
    emit(row | {"photos": connector.photos, "labelled": connector.labelled, "notes": len(imported.notes)})


@landmarks.command()
def train(context: typer.Context, name: Name) -> None:
    """Train P2HNet on the labelled photos, and print its verdict on those held out."""
    from app.services.connectors.models import report_of, title_of
    from app.services.connectors.wording import scores

    api = open_api(context)
    with progress_bar() as progress:
        model = api.connectors.train(api.catalog.connectors.named(name).id, progress)
    report = report_of(model)
    verdict = "pass" if report.passed else "fail"
    say(f"{title_of(model)}: {verdict}. On the photos that were held out:")
    for line in (*(f"{figure}: {value}" for figure, value in scores(report).items()), *report.faults):
        say(f"  {line}")
    row = {"connector": model.connector, "version": model.version, "held_out": len(report.photos)}
    row |= {"instances": report.instances, "found": report.found, "false": report.false, "median_px": report.median}
    row |= {"false_on_boards": report.false_on_boards}
    emit(row | {"verdict": verdict, "advice": report.faults})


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
    import cv2

    from app.services.connectors.models import failure_of, newest_network
    from core.imaging import upright_photos
    from database import Method

    pictures, api = upright_photos(photos), open_api(context, read_only=True)
    connector = api.catalog.connectors.named(name)
    finder, names = api.connectors.finder(connector, Method(method), threads=min(cv2.getNumberOfCPUs(), 2))
    if method == Method.P2HNET and (failure := failure_of(newest_network(api.catalog, connector))):
        say(failure)
    for photo in pictures:
        try:
            image, began = photo.load(), perf_counter()
        except BadInput as error:
            say(str(error))
            emit({"image": photo.name, "instances": [], "confidences": [], "ms": MIN_MS, "error": str(error)})
            continue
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
    api = open_api(context, read_only=True)
    connector = api.catalog.connectors.named(name)
    with progress_bar() as progress:
        photos, labelled = api.connectors.export_labels(connector, folder, kind, progress)
    emit({"connector": connector.name, "photos": photos, "labelled": labelled})
