"""The wheel, built and run away from the checkout."""

import subprocess
import sys
from pathlib import Path
from zipfile import ZipFile

import pytest
from hatchling.builders.wheel import WheelBuilder

ROOT = Path(__file__).parents[2]
# Every module but those of the devices' libraries and of training, beside a user's own modules of the same names.
IMPORT_ALL = """
import importlib, pkgutil, sys
sys.modules.update(dict.fromkeys(["app", "core", "database", "main", "resources", "widgets", "torch"]))
import numba, pegwright
settings = dict(vars(numba.config))
for module in pkgutil.walk_packages(pegwright.__path__, "pegwright."):
    if not any(word in module.name for word in (".devices.", ".learning.", ".migrations.")):
        importlib.import_module(module.name)
assert settings == vars(numba.config)
with pegwright.open_workspace("workspace") as api:
    print(api.parts.create("Cap").name, pegwright.__file__)
"""


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    [wheel] = WheelBuilder(str(ROOT)).build(directory=str(folder), versions=["standard"])
    with ZipFile(wheel) as packed:
        packed.extractall(folder / "site")
    return folder / "site"


def test_it_takes_one_name(installed):
    assert {path.name.split("-")[0] for path in installed.iterdir()} == {"pegwright"}
    assert (installed / "pegwright/docs/guide/window.md").exists()


def test_it_needs_no_other_name_and_leaves_numba_as_it_was(installed):
    ran = subprocess.run([sys.executable, "-c", IMPORT_ALL], cwd=installed, capture_output=True, text=True)
    assert ran.stdout == f"Cap {installed / 'pegwright/__init__.py'}\n", ran.stderr
