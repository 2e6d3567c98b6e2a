"""Boards to start from, and boards in words."""

from __future__ import annotations

from core.calibration.boards import Board, CharucoBoard, Chessboard, GridBoard, LooseMarkers, LooseQr, QrSheet

_ROUND_THE_PART = [(x, y) for y in (0, 92, 184) for x in (0, 165, 330) if (x, y) != (165, 92)]

STOCK: dict[str, Board] = {
    board.type: board
    for board in list[Board](
        [
            CharucoBoard(squares=(11, 8), square_mm=28, marker_mm=21, dictionary="DICT_5X5_100"),
            GridBoard(markers=(8, 5), marker_mm=36, gap_mm=9, dictionary="DICT_APRILTAG_36h11"),
            QrSheet(size_mm=60, codes={f"Q{n}": corner for n, corner in enumerate(_ROUND_THE_PART)}),
            LooseQr(size_mm=45),
            LooseMarkers(marker_mm=45, dictionary="DICT_5X5_100"),
            Chessboard(squares=(10, 7), square_mm=24),
        ]
    )
}
TITLES = {
    "charuco": "ChArUco sheet",
    "grid": "ArUco or AprilTag sheet",
    "qr": "QR sheet",
    "loose-qr": "Loose QR codes",
    "loose-markers": "Loose ArUco or AprilTag markers",
    "chessboard": "Chessboard",
}


def described(board: Board) -> str:
    match board:
        case CharucoBoard():
            sizes = f"{_squares(board)}, markers of {board.marker_mm:g} mm, {board.dictionary}"
        case Chessboard():
            sizes = _squares(board)
        case GridBoard():
            sizes = "{} x {} markers".format(*board.markers)
            sizes += f" of {board.marker_mm:g} mm, {board.gap_mm:g} mm apart, {board.dictionary}"
        case QrSheet():
            sizes = f"{len(board.codes)} of {board.size_mm:g} mm"
        case LooseQr():
            sizes = f"{board.size_mm:g} mm"
        case LooseMarkers():
            sizes = f"{board.marker_mm:g} mm, {board.dictionary}"
    return f"{TITLES[board.type]}: {sizes}"


def _squares(board: CharucoBoard | Chessboard) -> str:
    return f"{board.squares[0]} x {board.squares[1]} squares of {board.square_mm:g} mm"
