"""A plain part's symmetry, as its shape suggests it and as the technician confirms it."""

from __future__ import annotations

from core.errors import BadInput
from core.parts import PartCause, PartModel, Symmetry
from core.reconstruction.symmetry import confirmed, proposal_for
from database import Part


def symmetry_of(part: Part, model: PartModel) -> Symmetry:
    """As confirmed, or else as proposed."""
    if symmetry := model.symmetry or model.proposed:
        return symmetry
    raise BadInput(
        f"'{part.name}' is found by its print, which tells its sides apart. It needs no symmetry.",
        PartCause.NO_SYMMETRY,
    )


def chosen_symmetry(part: Part, model: PartModel, folds: int | None, flips: bool | None) -> Symmetry:
    shown = symmetry_of(part, model)
    proposal = proposal_for(model)
    assert proposal and model.solid and model.edges
    choice = shown.folds if folds is None else folds, shown.flips if flips is None else flips
    return confirmed(proposal, model.solid, model.edges, *choice)
