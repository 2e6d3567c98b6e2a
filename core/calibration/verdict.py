"""The verdict on a calibration or a check, as a technician reads it."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

Unit = Literal["mm", "°", "px", "%", ""]


@dataclass(frozen=True)
class Figure:
    name: str
    value: float
    unit: Unit
    limit: float | None = None  # the most that passes

    @property
    def holds(self) -> bool:
        return self.limit is None or self.value <= self.limit

    def __str__(self) -> str:
        unit = self.unit if self.unit in ("°", "") else f" {self.unit}"
        decimals = 0 if not self.unit or abs(self.value) >= 20 else 3 if abs(self.value) < 1 else 2
        limit = "" if self.limit is None else f" ({'limit' if self.holds else 'over'} {self.limit:.2g}{unit})"
        return f"{self.value:.{decimals}f}{unit}{limit}"


@dataclass(frozen=True)
class CalibrationVerdict:
    figures: tuple[Figure, ...]
    advice: tuple[str, ...] = ()  # a failure always has a remedy here

    @property
    def passed(self) -> bool:
        return all(figure.holds for figure in self.figures)

    @property
    def values(self) -> dict[str, str]:
        return {figure.name: str(figure) for figure in self.figures}
