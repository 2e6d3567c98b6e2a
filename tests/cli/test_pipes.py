"""A command whose output has nowhere to go."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

import main
from database import Catalog
from tests.database.samples import SAMPLES


def imported(folder, **streams):
    line = [sys.executable, main.__file__, "--workspace", folder, "import", SAMPLES / "0004.pegwright"]
    done = subprocess.run(line, **{"stderr": subprocess.PIPE, **streams}, text=True)
    with Catalog(folder) as catalog:
        assert catalog.parts.named("Sketch")
    return done.returncode, done.stderr


def test_a_reader_that_goes_away_is_no_error(tmp_path):
    reader, writer = os.pipe()
    os.close(reader)
    assert imported(tmp_path, stdout=writer) == (0, "")
    os.close(writer)
    assert "Traceback" not in (tmp_path / "pegwright.log").read_text("utf-8")


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="It needs a device that is always full")
def test_results_that_cannot_be_written_are_no_success(tmp_path):
    with Path("/dev/full").open("w") as full:
        assert imported(tmp_path, stdout=full, stderr=full)[0] == 2
