"""What calibrating the lens, hand-eye and the TCP have in common: gather samples, drop some, solve, use the result."""

from __future__ import annotations

from collections.abc import Callable, Collection, Hashable, Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, ClassVar, Generic, TypeVar

from core.calibration import Calibration, CalibrationCause, CalibrationVerdict, Markers
from core.errors import BadInput
from core.imaging import Photo

if TYPE_CHECKING:
    from app.runtime.station import Station

Value = TypeVar("Value")


@dataclass(frozen=True, eq=False)
class Sample(Generic[Value]):
    value: Value
    photo: Photo | None = None
    markers: Markers | None = None


@dataclass(frozen=True, eq=False)
class Solution:
    verdict: CalibrationVerdict
    errors: Mapping[str, str]  # each sample's validation error in words, by its name
    outliers: Collection[str]
    summary: Mapping[str, str]  # the result itself, in a line or two
    put_into: Callable[[Calibration], Calibration]
    basis: Hashable = None  # the samples and the cell that it came from


class Procedure(Generic[Value]):
    """It holds its samples for as long as the workspace is open. `solve` may run on another thread."""

    title: ClassVar[str]
    noun: ClassVar[str]  # that names each sample, with its number

    def __init__(self, station: Station, save: Callable[[Calibration, str], None]) -> None:
        self._station, self._save = station, save
        self._measured_with = self._conditions()
        self.samples: Mapping[str, Sample[Value]] = {}  # replaced, never changed, so that any thread may read it
        self.dropped: Collection[str] = ()

    @property
    def kept(self) -> dict[str, Sample[Value]]:
        return {name: sample for name, sample in self.samples.items() if name not in self.dropped}

    def clear(self) -> None:
        self.samples, self.dropped = {}, ()

    def follow_cell(self) -> None:
        """Forget the samples if what they were measured with has changed."""
        if self._measured_with != (conditions := self._conditions()):
            self._measured_with = conditions
            self.clear()

    def solve(self) -> Solution:
        """Raises `BadInput` while the samples are not enough. Samples that disagree give a failed verdict."""
        kept = self.kept
        return replace(self._solved(kept), basis=(self._measured_with, *kept.values()))

    def is_current(self, solution: Solution) -> bool:
        return solution.basis == (self._conditions(), *self.kept.values())

    def use(self, solution: Solution, *, despite_failure: bool = False) -> None:
        """Save it as a new version of the cell's calibration."""
        if not self.is_current(solution):
            raise BadInput(
                "The samples or the cell have changed since. Solve again.", CalibrationCause.SAMPLES_OUTDATED
            )
        if not (solution.verdict.passed or despite_failure):
            raise BadInput(" ".join(["It has failed.", *solution.verdict.advice]), CalibrationCause.VERDICT_FAILED)
        self._save(solution.put_into(self._station.setup.calibration), f"{self.title}, {len(solution.errors)} samples")

    def _add(self, sample_named: Callable[[str], Sample[Value]]) -> None:
        self.follow_cell()
        name = f"{self.noun} {len(self.samples) + 1}"
        self.samples = {**self.samples, name: sample_named(name)}

    def _replace(self, samples: Mapping[str, Sample[Value]]) -> None:
        self.follow_cell()
        self.clear()
        self.samples = samples

    def _conditions(self) -> Hashable:
        """What the samples depend on."""
        raise NotImplementedError

    def _solved(self, samples: Mapping[str, Sample[Value]]) -> Solution:
        raise NotImplementedError
