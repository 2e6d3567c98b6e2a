"""A usual workspace and one ten times it, for the benchmarks of clicks and commands.

One part, one connector and one job are made as a technician's would be. The rest are copies of their rows, with hard
links for files, since teaching each would take an hour.
"""

from __future__ import annotations

import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import Any
from uuid import uuid4

from sqlalchemy import Connection, insert, select

from app.demo.insertion_job import demo_job
from app.demo.insertion_trials import insertion_trials
from benchmarks.workspace.history import add_cycles
from core.landmarks import Marking, NetworkFinder, score, shipped_network
from core.progress import Progress
from core.sim.datasets import socket_pictures
from database import Method, NewPhoto, Workspace, schema
from database.tables import ConnectorRow, LandmarkModelRow, PartRow, PhotoRow, Row, ViewRow
from tests.database.samples import api_of

SIZES = {"usual": 1, "ten times": 10}
PARTS, CONNECTORS, JOBS, CYCLES = 20, 5, 10, 10_000  # of the usual workspace; a part has 48 photos
LABELLED = 40  # photos of a connector
PART, CONNECTOR = "Demo carton", "Socket"  # the first of each, whose photos grow with the size too


def made_workspaces(folder: Path) -> dict[str, Path]:
    """By the name of their size."""
    with Workspace(folder / "seed") as seed:
        api_of(seed).demo.add_part("carton", Progress())
        _add_connector(seed)
        demo_job(seed)
    for size, times in SIZES.items():
        with Workspace(shutil.copytree(seed.folder, folder / size)) as workspace:
            _multiply(workspace, times)
    return {size: folder / size for size in SIZES}


def _add_connector(workspace: Workspace) -> None:
    connectors, network = workspace.connectors, shipped_network("db25")
    photos, connector = socket_pictures(LABELLED, 0, Progress()), connectors.create(CONNECTOR)
    labelled = [
        NewPhoto(f"{n}.png", one.photo.load(), marking=Marking.of(one.instances)) for n, one in enumerate(photos)
    ]
    connectors.add_photos(connector.id, labelled)
    report = score(NetworkFinder(network), photos[:8], Progress()).model_dump()
    connectors.add_model(connectors.get(connector.id), Method.P2HNET, lambda to: to.write(network.read_bytes()), report)


def _multiply(workspace: Workspace, times: int) -> None:
    job, store = demo_job(workspace), workspace.folder / "store"
    for number in range(2, JOBS * times + 1):
        workspace.jobs.create(f"Job {number}", job.steps, job.cell)
    add_cycles(workspace, job, CYCLES * times)
    list(insertion_trials(workspace, job, 1, 0, "p2hnet"))  # the newest cycle has a trace and pictures
    engine = schema.connect(workspace.folder / schema.CATALOG)
    with engine.begin() as catalog:
        for kind, count, key, belongings in (
            (PartRow, PARTS, "part_id", (ViewRow,)),
            (ConnectorRow, CONNECTORS, "connector_id", (PhotoRow, LandmarkModelRow)),
        ):
            (first,), owned = _rows(catalog, kind), {table: _rows(catalog, table) for table in belongings}
            for number in range(2, count * times + 1):
                catalog.execute(insert(kind), _copy(first, store, number) | {"id": number})
                for table, rows in owned.items():
                    catalog.execute(insert(table), [_copy(row, store, number) | {key: number} for row in rows])
            for number in range(2, times + 1):
                catalog.execute(insert(belongings[0]), [_copy(row, store, number) for row in owned[belongings[0]]])
    engine.dispose()


def _rows(catalog: Connection, table: type[Row]) -> list[Mapping[str, Any]]:
    return list(catalog.execute(select(table.__table__)).mappings())


def _copy(row: Mapping[str, Any], store: Path, number: int) -> dict[str, Any]:
    copy = {column: value for column, value in row.items() if column != "id"}
    for column, value in row.items():
        if column == "name":
            copy[column] = f"{number} {value}"
        elif column.endswith("file") and value:
            copy[column] = uuid4().hex + value[32:]  # the rest is its checksum and suffix
            (store / copy[column]).hardlink_to(store / value)
    return copy
