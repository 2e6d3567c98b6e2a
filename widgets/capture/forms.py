"""Choosing and measuring a board, and saying where a folder of photos came from."""

from __future__ import annotations

from pathlib import Path

from PySide6.QtWidgets import QCheckBox, QComboBox, QFormLayout, QLineEdit, QWidget

from core.calibration.boards import DICTIONARIES, STOCK_BOARDS, Board, board_from, describe_board, read_board
from core.calibration.lens import CAMERA_FILES
from widgets.common import Button, NumberField, Text, column, row, tipped
from widgets.common.dialogs import choose_file
from widgets.common.drops import accept_drops, of_kind

BOARD_FILES = "Board files (*.json *.yaml *.yml)"
COUNTS = {"squares": "Squares across, down", "markers": "Markers across, down", "circles": "Circles in a row, rows"}
LENGTHS = {
    "square_mm": "Square",
    "marker_mm": "Marker",
    "gap_mm": "Gap",
    "size_mm": "Code, without its margin",
    "spacing_mm": "From row to row",
}
HINTS = {
    "charuco": "The best choice for most parts. Stand the part in its middle.",
    "grid": "Markers that the part covers, or that are left unprinted, do no harm.",
    "aprilgrid": "Kalibr's board, with small squares between its tags. The part may cover some.",
    "circles": "All of it must be in sight in every photo. To teach on, it needs an odd number of staggered rows.",
    "qr": "Stand the part in the middle. A board file can give a layout of your own.",
    "loose-qr": "Cut the codes apart with a white margin, and tape them flat round the part. No two may be alike.",
    "loose-markers": "Cut them apart with a white margin, and tape them flat round the part. No two may be alike.",
    "chessboard": "All of it must be in sight in every photo, so stand the part beside it.",
}


class BoardForm(QWidget):
    def __init__(self, board: Board) -> None:
        super().__init__()
        self.kind, self.dictionary, self._hint = QComboBox(), QComboBox(), Text(role="note")
        self.counts = {key: [NumberField(name, 1, 100, decimals=0) for _ in "xy"] for key, name in COUNTS.items()}
        self.lengths = {key: NumberField(name, 0.01, 5000, unit="mm", decimals=3) for key, name in LENGTHS.items()}
        self.staggered = tipped(QCheckBox("Staggered rows"), "Every second row is shifted: OpenCV's asymmetric grid")
        tipped(self.kind, "The pattern that is printed on it")
        tipped(self.dictionary, "The family of its markers. A bought board has this printed on its edge.")
        for box in self.lengths.values():
            tipped(box, "As you measure it on the print. Every distance depends on it.")
        for across, down in self.counts.values():
            tipped(across, "Along the width")
            tipped(down, "Along the height")
        for kind, stock in STOCK_BOARDS.items():
            self.kind.addItem(stock.title, kind)
        self.dictionary.addItems(list(DICTIONARIES))
        from_file = Button(
            "Open a board file…", "folder-open-outline", tip="Fill this in from a file, or drop one here"
        )
        from_file.clicked.connect(lambda: choose_file(self, "Open a board file", BOARD_FILES, self._open))
        accept_drops(self, "Drop to open the board file", lambda paths: self._open(paths[0]), of_kind(BOARD_FILES))
        self._form = QFormLayout()
        self._form.addRow("Kind", self.kind)
        for key, label in COUNTS.items():
            self._form.addRow(label, row(*self.counts[key]))
        for key, label in LENGTHS.items():
            self._form.addRow(label, self.lengths[key])
        self._form.addRow("Dictionary", self.dictionary)
        self._form.addRow("", self.staggered)
        self.setLayout(column(self._form, self._hint, None, row(from_file, None)))
        self.setMinimumSize(420, 260)
        self.show_board(board)
        self.kind.currentIndexChanged.connect(lambda: self.show_board(STOCK_BOARDS[self.kind.currentData()]))

    def show_board(self, board: Board) -> None:
        self.kind.setCurrentIndex(self.kind.findData(board.type))
        self._fields = fields = board.model_dump(exclude={"layout"})  # also holds what the form cannot edit
        self._hint.setText(HINTS[board.type])
        for place, key in enumerate([*COUNTS, *LENGTHS, "dictionary", "asymmetric"], 1):
            self._form.setRowVisible(place, key in fields)
        for key in COUNTS.keys() & fields.keys():
            for box, count in zip(self.counts[key], fields[key], strict=True):
                box.set_value(count)
        for key in LENGTHS.keys() & fields.keys():
            self.lengths[key].set_value(fields[key])
        self.dictionary.setCurrentText(fields.get("dictionary", "").upper())
        self.staggered.setChecked(fields.get("asymmetric", False))

    def board(self) -> Board:
        """Raises `BadInput` if the sizes do not fit together."""
        entered: dict[str, object] = {key: self.lengths[key].value() for key in LENGTHS if key in self._fields}
        entered |= {key: [box.whole() for box in self.counts[key]] for key in COUNTS if key in self._fields}
        entered |= {"dictionary": self.dictionary.currentText(), "asymmetric": self.staggered.isChecked()}
        return board_from({key: entered.get(key, value) for key, value in self._fields.items()}, "This")

    def _open(self, path: Path) -> None:
        self.show_board(read_board(path))


class MeasureForm(QWidget):
    """It does not say what the length should be, so that it is measured and not copied."""

    def __init__(self, board: Board) -> None:
        super().__init__()
        self.length = tipped(NumberField("The length", 1, 5000, unit="mm", decimals=2), "As your rule shows it")
        self.length.lineEdit().clear()
        why = "Printers often shrink a page, and every distance depends on the board's size. This is asked once."
        what = f"On the print, measure {board.gauge[0]}, in millimetres."
        self.setLayout(column(Text(describe_board(board), "note"), Text(what), self.length, Text(why, "note")))
        self.setMinimumWidth(420)


class FileField(QWidget):
    def __init__(self, title: str, kinds: str, if_empty: str) -> None:
        super().__init__()
        self.field = QLineEdit(placeholderText=if_empty, clearButtonEnabled=True)
        self.field.setAcceptDrops(False)  # it would take the file's address as text
        tipped(self.field, f"{title}, or drop it here")
        browse = Button("", "folder-open-outline", tip=title)
        browse.clicked.connect(lambda: choose_file(self, title, kinds, lambda path: self.field.setText(str(path))))
        self.setLayout(row(self.field, browse))
        accept_drops(self, "Drop to use this file", lambda paths: self.field.setText(str(paths[0])), of_kind(kinds))

    def fill_from(self, folder: Path, usual: str) -> None:
        """With the file of that name in the folder or beside it, if there is one."""
        near = (str(place / usual) for place in (folder, folder.parent) if (place / usual).is_file())
        self.field.setText(next(near, ""))

    @property
    def path(self) -> Path | None:
        text = self.field.text().strip().strip('"')  # Windows' "Copy as path" adds the quotes
        return Path(text).expanduser() if text else None


class ImportForm(QWidget):
    """Files with the usual names, in the folder or beside it, are filled in."""

    def __init__(self, folder: Path, count: str, board: str) -> None:
        super().__init__()
        self.board = FileField("Choose the board file", BOARD_FILES, board)
        self.poses = FileField("Choose the poses file", "Poses files (*.json)", "None: the board places the photos")
        self.camera = FileField("Choose the camera file", CAMERA_FILES, "None: calibrate from the photos")
        form = QFormLayout()
        for label, field, usual in (
            ("Board file", self.board, "board.json"),
            ("Camera file", self.camera, "camera.yml"),
            ("Poses file", self.poses, "poses.json"),
        ):
            form.addRow(label, field)
            field.fill_from(folder, usual)
        note = Text("A poses file is for photos that a robot or a gantry took. It is used in place of a board.", "note")
        self.setLayout(column(Text(f"{count} in {folder}"), form, note))
        self.setMinimumWidth(600)
