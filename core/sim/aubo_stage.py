"""What a person would do to the AUBO cell by hand. Set these from any thread; they show from the next tick."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass
class AuboStage:
    lens_covered: bool = False
    leaking: bool = False  # the suction fails, and whatever it holds falls
    nut_missing: bool = False
    reloads: int = 0

    def reload(self) -> None:
        """Take the nut from wherever it is, and lay all the parts out anew."""
        self.reloads += 1
