"""The plain values of the history."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime

from core.arrays import Array


@dataclass(frozen=True)
class KeyPicture:
    seconds: float
    caption: str
    jpeg: bytes


@dataclass(frozen=True, eq=False)
class Evidence:
    """What a replay shows."""

    trace: Array  # (n, 7): seconds, then the tool's place and the force on it in the base's frame
    marks: Sequence[tuple[float, str]]  # when the arm began to do each thing
    pictures: Sequence[KeyPicture] = ()


@dataclass(frozen=True)
class Cycle:
    succeeded: bool
    cause: str  # of a failure
    seconds: float
    peak_force: float
    versions: Mapping[str, str] = field(default_factory=dict)  # of each model that it used
    dry: bool = False  # it then counts towards no figure
    evidence: Evidence | None = field(default=None, compare=False)  # goes in with it, and is read back on its own


@dataclass(frozen=True)
class StoredCycle:
    id: int
    cycle: Cycle
    ended: datetime
    run: int
    job_id: int
    job: str
    revision: int
    calibration: int
    simulated: bool


@dataclass(frozen=True)
class Selection:
    """Which cycles. None leaves that choice open."""

    job_id: int | None = None
    revision: int | None = None
    since: datetime | None = None
    simulated: bool | None = None
    failures_only: bool = False


@dataclass(frozen=True, eq=False)
class Summary:
    good: int
    count: int
    mean_seconds: float | None  # of the good ones
    causes: Sequence[tuple[str, int]]  # the commonest first
    trend: Array  # (n, 5) by stretch: cycles so far, share good, and the good ones' least, mean and most seconds
