"""How long each command takes as a whole process, slowest first: python -m benchmarks.workspace.commands

The usual size is a workspace of 20 parts and 10,000 cycles, and 48 photos of 640 x 480 for a command that takes photos.
"Ten times" has ten times each. Training takes as long as it is given, and `install` would change this PC, so those only
show their help. benchmarks.pose.scaling has the teaching of more and larger photos.
"""

from __future__ import annotations

import shutil
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

import typer

from app.cli import cli
from app.demo.insertion_job import insertion_job_name
from app.services.exports import save_picture
from benchmarks.workspace.samples import CONNECTOR, PART, SIZES, made_workspaces
from core.calibration.boards import board_json
from core.calibration.hand_eye import USUAL_HEADER
from core.calibration.lens import save_camera
from core.sim import DEFAULT_CELL
from database import Workspace

FILES = "--board board.json --camera camera.yml"
ANY_SIZE = {
    "board": "board charuco board.pdf",
    "devices": "devices",
    "calibrate camera": "calibrate camera photos --board board.json",
    "calibrate hand-eye": f"calibrate hand-eye photos {FILES} --robot-poses robot.csv --mount wrist",
    "teach": f"teach New photos {FILES}",
    "trials insert, once": "trials insert --count 1",
    "demo": "demo",
}
BY_SIZE = {
    "parts": "parts",
    "locate, one photo": "locate {part} one",
    "locate": "locate {part} photos",
    "locate --track": "locate {part} photos --track",
    "landmarks detect, one photo": "landmarks detect {connector} one",
    "landmarks detect": "landmarks detect {connector} photos",
    "landmarks export": "landmarks export {connector} labelled",
    "landmarks import": "landmarks import New labelled",
    "run, one cycle": "run {job}",
    "support": "support support.zip",
    "export part": "export part {part} part.pegwright",
    "import": "import part.pegwright",
}
# The copies in these workspaces are hard links, so the larger one's backup would write gigabytes.
USUAL_ONLY = {"backup": "backup all.pegwright", "restore": "restore all.pegwright", "undo-restore": "undo-restore"}


def main() -> None:
    rows = []
    with TemporaryDirectory() as scratch:
        for size, workspace in made_workspaces(Path(scratch)).items():
            files = _files_for(workspace)
            for name, line in (BY_SIZE | USUAL_ONLY | ANY_SIZE if SIZES[size] == 1 else BY_SIZE).items():
                words = [
                    word.format(part=PART, connector=CONNECTOR, job=insertion_job_name("db25")) for word in line.split()
                ]
                rows.append((*timed(files, "--workspace", str(workspace), *words), size, name))
        helps = [(timed(Path(scratch), *words, "--help")[0], words) for words in _commands(typer.main.get_command(cli))]
    print("whole s  first line s  size       command")
    for whole, first, size, name in sorted(rows, reverse=True):
        print(f"{whole:7.2f} {first:13.2f}  {size:10} {name}")
    seconds, words = max(helps)
    print(f"The slowest of {len(helps)} helps takes {seconds:.2f} s: pegwright {' '.join([*words, '--help'])}")


def timed(folder: Path, *words: str) -> tuple[float, float]:
    """Seconds until it ends, and until its first line of results."""
    command, began = [Path(sys.executable).with_name("pegwright"), *words], perf_counter()
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        process.stdout.readline()
        first = perf_counter() - began
        process.stdout.read()
        said = process.stderr.read()
    if process.returncode:
        sys.exit(f"pegwright {' '.join(words)} failed: {said}")
    return perf_counter() - began, first


def _commands(command: object, *words: str) -> Iterator[tuple[str, ...]]:
    yield words
    for name, below in getattr(command, "commands", {}).items():
        yield from _commands(below, *words, name)


def _files_for(folder: Path) -> Path:
    """The photos of the workspace's first part, with the poses that the arm had."""
    (files := folder.with_name(f"{folder.name} files")).mkdir()
    (files / "board.json").write_text(board_json(DEFAULT_CELL.board.pattern))
    save_camera(files / "camera.yml", DEFAULT_CELL.calibrated.camera)
    rows = [USUAL_HEADER]
    with Workspace(folder) as workspace:
        for number, view in enumerate(workspace.parts.views(workspace.parts.named(PART).id)):
            save_picture(files / "photos" / f"{number}.jpg", view.photo.load())
            flange = (
                DEFAULT_CELL.board.base_from_board
                @ (DEFAULT_CELL.calibrated.tool_from_camera @ view.camera_from_board).inverse()
            )
            rows.append(",".join(map(str, [f"{number}.jpg", *flange.translation, *flange.rotvec])))
    (files / "robot.csv").write_text("\n".join(rows))
    (files / "one").mkdir()
    shutil.copy(files / "photos" / "0.jpg", files / "one")
    return files


if __name__ == "__main__":
    main()
