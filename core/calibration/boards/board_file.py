"""Board files, ours and Kalibr's, and the stock boards."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError

from core.calibration.boards.kinds import (
    AprilGrid,
    Board,
    CharucoBoard,
    Chessboard,
    CircleGrid,
    GridBoard,
    LooseMarkers,
    LooseQr,
    QrSheet,
)
from core.calibration.causes import CalibrationCause
from core.errors import BadInput
from core.files import MB, read_json, read_text, yaml_of

MAX_BYTES = MB
BOARD_ADAPTER: TypeAdapter[Board] = TypeAdapter(Board)

_ROUND_THE_PART = [(x, y) for y in (0, 92, 184) for x in (0, 165, 330) if (x, y) != (165, 92)]
_STOCK: list[Board] = [
    CharucoBoard(squares=(11, 8), square_mm=28, marker_mm=21, dictionary="DICT_5X5_100"),
    GridBoard(markers=(8, 5), marker_mm=36, gap_mm=9, dictionary="DICT_APRILTAG_36h11"),
    AprilGrid(markers=(6, 6), marker_mm=30, gap_mm=9),
    QrSheet(size_mm=60, codes={f"Q{n}": corner for n, corner in enumerate(_ROUND_THE_PART)}),
    LooseQr(size_mm=45),
    LooseMarkers(marker_mm=45, dictionary="DICT_5X5_100"),
    Chessboard(squares=(10, 7), square_mm=24),
    CircleGrid(circles=(4, 11), spacing_mm=20, asymmetric=True),
]
STOCK_BOARDS: dict[str, Board] = {board.type: board for board in _STOCK}


def read_board(path: Path) -> Board:
    if path.suffix.lower() not in (".yaml", ".yml"):
        return board_from(read_json(path, "board file", MAX_BYTES), path.name)
    try:
        return board_from(_from_kalibr(yaml_of(read_text(path, "board file", MAX_BYTES))), path.name)
    except (LookupError, TypeError, ValueError) as error:
        raise BadInput(
            f"{path.name} is not a target file of Kalibr's ({str(error)[:80]}). Correct it, or give a JSON board file.",
            CalibrationCause.BOARD_INVALID,
        ) from None


def board_from(content: object, source: str) -> Board:
    if isinstance(content, dict):  # people write Type, ChArUco and QR
        content = {key.lower(): value for key, value in content.items()}
        content["type"] = str(content.get("type", "")).strip().lower()[:40]
    try:
        return BOARD_ADAPTER.validate_python(content)
    except ValidationError as error:
        faults = "; ".join(
            ": ".join([*map(str, fault["loc"][1:2]), fault["msg"].removeprefix("Value error, ")])
            for fault in error.errors()[:3]
        )
        raise BadInput(
            f"{source} does not describe a board ({faults}). Correct it.", CalibrationCause.BOARD_INVALID
        ) from None


def board_json(board: Board) -> str:
    return json.dumps({"type": board.type} | board.model_dump(mode="json", exclude_defaults=True))


def _from_kalibr(target: Any) -> dict[str, object]:  # noqa: ANN401
    """It gives lengths in metres, the gap as a share of a tag, and a chessboard's inner corners."""

    def mm(key: str) -> float:
        return round(1000 * float(target[key]), 6)

    if target["target_type"] == "aprilgrid":
        sizes = {"marker_mm": mm("tagSize"), "gap_mm": round(mm("tagSize") * float(target["tagSpacing"]), 6)}
        return {"type": "aprilgrid", "markers": [int(target["tagCols"]), int(target["tagRows"])], **sizes}
    counts = [int(target["targetCols"]), int(target["targetRows"])]
    if target["target_type"] == "circlegrid":
        asymmetric = target.get("asymmetricGrid", False)
        return {"type": "circles", "circles": counts, "spacing_mm": mm("spacingMeters"), "asymmetric": asymmetric}
    if mm("rowSpacingMeters") != mm("colSpacingMeters"):
        raise ValueError("its squares are not square")
    return {"type": "chessboard", "squares": [count + 1 for count in counts], "square_mm": mm("rowSpacingMeters")}
