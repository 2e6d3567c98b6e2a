"""A small workspace and a small backup of each released format, which every later release must open."""

import shutil
import sqlite3
from contextlib import ExitStack, closing
from pathlib import Path

from app.api import Pegwright
from app.services.roles import Role
from app.services.session import Session
from database import schema
from database.cells import CellName

SAMPLES = Path(__file__).with_name("formats")
LINE = CellName("Franka Panda at 192.0.2.1", "RealSense D435 1 at 640 x 480")  # no test connects to it
LINK_ADDRESS = "127.0.0.1:5020"
ADMINISTRATOR = "Administrator", Role.ADMINISTRATOR, "the sample's password"


def api_of(workspace):
    return Pegwright(Session(workspace, "tester", ExitStack()))


def copy_of_sample(folder, revision="0004"):
    return shutil.copytree(SAMPLES / revision, folder)


def contents(folder):
    """Every row and every stored file, but for the audit trail, which only ever grows."""
    with closing(sqlite3.connect(folder / schema.CATALOG)) as catalog:
        tables = [table for (table,) in catalog.execute(schema.TABLE_NAMES)]
        rows = {table: sorted(catalog.execute(f"SELECT * FROM {table}")) for table in tables if table != "audit"}
    rows["sqlite_sequence"] = [row for row in rows["sqlite_sequence"] if row[0] != "audit"]
    return rows, {path.name: path.read_bytes() for path in (folder / "store").iterdir()}


def as_format(folder, revision):
    """Turns a workspace into one of an earlier format, with what that had room for."""
    newer = (folder / schema.CATALOG).rename(folder / "newer.sqlite")
    engine = schema.connect(folder / schema.CATALOG)
    with engine.begin() as connection:
        schema.upgrade(connection, revision)
    engine.dispose()
    with closing(sqlite3.connect(folder / schema.CATALOG)) as catalog, catalog:
        catalog.execute("ATTACH ? AS newer", [str(newer)])
        for (table,) in catalog.execute(schema.TABLE_NAMES).fetchall()[:-1]:
            columns = ", ".join(f'"{name}"' for _, name, *_ in catalog.execute(f"PRAGMA main.table_info({table})"))
            catalog.execute(f"INSERT INTO main.{table} ({columns}) SELECT {columns} FROM newer.{table}")
    newer.unlink()
    return folder
