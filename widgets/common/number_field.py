"""A field for a number. Qt's own spin boxes drop keys, clamp and round without a word."""

from __future__ import annotations

import re

from PySide6.QtCore import QSize, Signal
from PySide6.QtGui import QWheelEvent
from PySide6.QtWidgets import QAbstractSpinBox, QLineEdit, QToolTip

from core.errors import BadInput, GeneralCause
from widgets.common.labels import Level
from widgets.common.theme import icon
from widgets.common.tips import plain_tip

_NUMBER = re.compile(r"[+-]?(?:\d+[.,]?|(?=[.,]\d)[.,])(?P<decimals>\d*)", re.ASCII)
_MAYBE_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2},\d{3}")
_CHROME_PX = 62  # the padding, the arrows and the sign of a problem


class NumberField(QAbstractSpinBox):
    """What is typed stays as typed. If it cannot be used, the field says why, and reading it raises `BadInput`.

    The limits, the step and the decimals are in `unit`, as shown. Values that are set and read are `scale` times
    smaller: 1000 shows metres in millimetres. With `empty`, which says what that means, it may be left blank.
    """

    changed = Signal()  # to another value that can be used, by the user or the program

    def __init__(
        self,
        name: str,
        minimum: float,
        maximum: float,
        *,
        value: float | None = None,
        unit: str = "",
        decimals: int = 0,
        step: float = 1,
        scale: float = 1,
        empty: str = "",
    ) -> None:
        super().__init__()
        self._minimum, self._maximum, self._step, self._decimals = minimum, maximum, step, decimals
        self._unit, self._scale, self._may_be_empty = unit, scale, bool(empty)
        self._given: tuple[str, float | None] = "", None  # a text that was set, and its value before rounding
        self.setAccessibleName(name)
        self.lineEdit().setPlaceholderText(empty)
        self._sign = self.lineEdit().addAction(icon(*Level.BAD.value), QLineEdit.ActionPosition.TrailingPosition)
        self._sign.triggered.connect(self._explain)
        self.editingFinished.connect(self._explain)
        self.lineEdit().textChanged.connect(self._mark)
        self.set_value(minimum / scale if value is None and not empty else value)
        self._mark()

    @property
    def problem(self) -> str:
        """Why it cannot be read, if so."""
        try:
            self.optional()
        except BadInput as error:
            return str(error)
        return ""

    def optional(self) -> float | None:
        """None if it was left blank."""
        text, given = self._given
        if self.text() != text:
            shown = self._typed()
            given = None if shown is None else float(f"{shown / self._scale:.12g}")
        if given is None:
            if self._may_be_empty:
                return None
            raise self._refusal("is empty")
        if not self._minimum <= round(given * self._scale, 9) <= self._maximum:
            raise self._refusal(f"cannot be {self.text().strip()}")
        return given

    def value(self) -> float:
        if (value := self.optional()) is None:
            raise self._refusal("is empty")
        return value

    def whole(self) -> int:
        return round(self.value())

    def set_value(self, value: float | None) -> None:
        """It is read back exactly, unless it is edited."""
        text = "" if value is None else self._worded(value * self._scale)
        self._given = text, value
        self.lineEdit().setText(text)

    def stepBy(self, steps: int) -> None:
        if (value := self.optional()) is None:
            shown = self._minimum
        else:
            shown = min(max(value * self._scale + steps * self._step, self._minimum), self._maximum)
        self.lineEdit().setText(self._worded(shown))

    def stepEnabled(self) -> QAbstractSpinBox.StepEnabledFlag:
        flags = QAbstractSpinBox.StepEnabledFlag
        return flags.StepNone if self.problem else flags.StepUpEnabled | flags.StepDownEnabled

    def wheelEvent(self, event: QWheelEvent) -> None:
        """Whoever scrolls a panel does not mean to change the fields that pass under the mouse."""
        event.ignore()

    def sizeHint(self) -> QSize:
        texts = self._worded(self._minimum), self._worded(self._maximum), self.lineEdit().placeholderText()
        return QSize(max(map(self.fontMetrics().horizontalAdvance, texts)) + _CHROME_PX, super().sizeHint().height())

    def minimumSizeHint(self) -> QSize:
        return self.sizeHint()

    def _typed(self) -> float | None:
        text = self.text().strip()
        if not text:
            return None
        digits = text.removesuffix(self._unit).strip().replace("\N{MINUS SIGN}", "-")
        if not (number := _NUMBER.fullmatch(digits)):
            raise self._refusal(f"cannot be '{text}'")
        if _MAYBE_THOUSANDS.fullmatch(digits):
            raise self._refusal(f"cannot be {text}, whose comma could mark decimals or thousands")
        decimals = number["decimals"].rstrip("0") if self._decimals else number["decimals"]  # 1.000 may be a thousand
        if len(decimals) > self._decimals:
            raise self._refusal(f"cannot be {text}")
        return float(digits.replace(",", "."))

    def _worded(self, shown: float) -> str:
        return f"{shown:z.{self._decimals}f} {self._unit}".strip()

    def _refusal(self, fault: str) -> BadInput:
        kind = "a number" if self._decimals else "a whole number"
        steps = f", in steps of {self._worded(10**-self._decimals)}" if self._decimals else ""
        wanted = f"Type {kind} from {self._worded(self._minimum)} to {self._worded(self._maximum)}{steps}."
        return BadInput(f"{self.accessibleName()} {fault}. {wanted}", GeneralCause.WRONG_USAGE)

    def _mark(self) -> None:
        problem = self.problem
        self._sign.setVisible(bool(problem))
        self._sign.setToolTip(plain_tip(problem))
        self.lineEdit().setToolTip(plain_tip(problem))
        if bool(problem) != bool(self.property("wrong")):
            self.setProperty("wrong", bool(problem))
            self.style().polish(self)
        if not problem:
            self.changed.emit()

    def _explain(self) -> None:
        if problem := self.problem:
            QToolTip.showText(self.mapToGlobal(self.rect().bottomLeft()), plain_tip(problem), self)
