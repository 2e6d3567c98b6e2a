"""What a person would do to the AUBO cell by hand. Set these from any thread; they show from the next tick."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass
class AuboScenario:
    lens_covered: bool = False
    leaking: bool = False  # the suction fails, and whatever it holds falls
    nut_missing: bool = False
    board: bool = False  # the camera sees the nut on the marker board, which a hand turns and tilts, and nothing else
    carries_board: bool = False  # on a paddle beside the pad, over a table that is drawn as cleared for it
    reload: bool = False  # takes the nut from wherever it is, lays all the parts out anew, and clears itself
