"""What it costs to refuse a file past a limit, for the whole command: python -m benchmarks.workspace.limits"""

from __future__ import annotations

import json
import os
import struct
import zlib
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np

from benchmarks.pose.scaling import measured
from benchmarks.pose.scenes import BOARD, CAMERA
from core.calibration.boards import board_json
from core.calibration.lens import save_camera
from core.imaging import MAX_FILES

TEACH = "teach part photos --board board.json --camera camera.yml"
POSED = "teach part photos --poses poses.json --camera camera.yml"
HAND_EYE = "calibrate hand-eye photos --board board.json --camera camera.yml --robot-poses robot.csv --mount wrist"
LABELS = "landmarks import socket labels.json"
ALIASES = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(60))
SMALL = cv2.imencode(".png", np.zeros((8, 8), np.uint8))[1].tobytes()
GIGABYTE = 10**9


def claiming(width: int, height: int) -> bytes:
    header = SMALL[12:16] + struct.pack(">II", width, height) + SMALL[24:29]
    return SMALL[:12] + header + struct.pack(">I", zlib.crc32(header)) + SMALL[33:]


# The command, and the files that take the place of sound ones: their content, or their size.
CASES: dict[str, tuple[str, dict[str, str | bytes | int]]] = {
    "A PNG of 900 megapixels, last of 48": (TEACH, {"photos/47.png": claiming(30_000, 30_000)}),
    "A photo of 1 GB": (TEACH, {"photos/47.png": GIGABYTE}),
    "Too many photos": (TEACH, {f"photos/{n}.png": SMALL for n in range(MAX_FILES + 1)}),
    "A board of a million squares a side": (
        TEACH,
        {"board.json": json.dumps(BOARD.model_dump() | {"squares": [10**6] * 2})},
    ),
    "A camera file of 1 GB": (TEACH, {"camera.yml": GIGABYTE}),
    "YAML aliases, 60 deep": (TEACH, {"camera.yml": ALIASES + "fisheye_model: *a60"}),
    "YAML nested 900,000 deep": (TEACH, {"camera.yml": "[" * 900_000}),
    "A poses file of 5 million lists": (POSED, {"poses.json": "[" + "[]," * 5_000_000}),
    "A CSV of 900,000 rows": (HAND_EYE, {"robot.csv": "x,y,z,a,b,c\n" + "1\n" * 900_000}),
    "A label file of 1 GB": (LABELS, {"labels.json": GIGABYTE}),
    "A label file nested a million deep": (LABELS, {"labels.json": "[" * 10**6}),
}


def lay_out(folder: Path, files: dict[str, str | bytes | int]) -> None:
    (folder / "photos").mkdir()
    save_camera(folder / "camera.yml", CAMERA)
    sound = {"board.json": board_json(BOARD)} | {f"photos/{n}.png": SMALL for n in range(48)}
    for name, content in (sound | files).items():
        if isinstance(content, int):
            (folder / name).touch()
            os.truncate(folder / name, content)
        else:
            (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)


def main() -> None:
    print(f"{'':40}seconds  peak MB")
    for title, (command, files) in CASES.items():
        with TemporaryDirectory() as name:
            lay_out(folder := Path(name), files)
            words = (folder / word if (folder / word).exists() else word for word in command.split())
            printed, seconds, peak = measured("--workspace", folder / "workspace", *words)
        print(f"{title:40}{seconds:7.2f}{peak:9.0f}{'  NOT REFUSED' if printed else ''}")


if __name__ == "__main__":
    main()
