"""A process that is killed outright, as by a power switch or a task manager, loses nothing that it had finished."""

import random
import subprocess
import sys
import time

import pytest

from database import Workspace

WORKER = """
import itertools, pathlib, sys
import numpy as np
from database import NewView, Workspace

workspace = Workspace(pathlib.Path(sys.argv[1]))
pictures = np.random.default_rng(0).integers(256, size=(3, 200, 200, 3), dtype=np.uint8)
for number in itertools.count():
    part = workspace.parts.create(f"{sys.argv[2]} {number}")
    workspace.parts.add_views(part.id, [NewView("photo", picture) for picture in pictures])
    if number % 2:
        workspace.parts.delete(part.id)
    else:
        print(part.name, flush=True)
"""
MIGRATOR = """
import pathlib, sys
from sqlalchemy import Engine, event
from database import Workspace

@event.listens_for(Engine, "after_cursor_execute")
def pause(connection, cursor, statement, *_):
    if sys.argv[2] in statement:
        print("now", flush=True)
        input()

Workspace(pathlib.Path(sys.argv[1]))
"""


def start(script, *words):
    line = [sys.executable, "-c", script, *words]
    return subprocess.Popen(line, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)


def test_kills_at_random_moments_lose_no_finished_work(tmp_path):
    rng, finished = random.Random(0), []
    for attempt in range(3):
        with start(WORKER, tmp_path, str(attempt)) as worker:
            finished.append(worker.stdout.readline().strip())
            time.sleep(rng.uniform(0, 0.08))
            worker.kill()
            finished += worker.stdout.read().splitlines()
        with Workspace(tmp_path) as workspace:
            parts = workspace.parts.all()
            assert {part.photos for part in parts} <= {0, 3}
            assert set(finished) <= {part.name for part in parts if part.photos}
            photos = [view.photo for part in parts for view in workspace.parts.views(part.id)]
            assert all(photo.load().shape == (200, 200, 3) for photo in photos)
            assert len(list((tmp_path / "store").iterdir())) == len(photos)


@pytest.mark.parametrize("statement", ["CREATE TABLE views", "INSERT INTO alembic_version"])
def test_a_kill_in_the_middle_of_a_migration_leaves_a_workspace_that_opens(tmp_path, statement):
    with start(MIGRATOR, tmp_path, statement) as migrator:
        assert migrator.stdout.readline() == "now\n"
        migrator.kill()
    with Workspace(tmp_path) as workspace:
        assert workspace.parts.create("cup").name == "cup"
