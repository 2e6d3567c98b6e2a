"""A plain part's symmetry, as its shape suggests it and as the technician confirms it."""

from __future__ import annotations

from core.errors import BadInput
from core.parts import PartModel, Symmetry
from core.reconstruction.symmetry import confirmed, propose_symmetry
from database import Part, Workspace


def symmetry_of(part: Part, model: PartModel) -> Symmetry:
    """As confirmed, or else as proposed."""
    if symmetry := model.symmetry or model.proposed:
        return symmetry
    raise BadInput(f"'{part.name}' is found by its print, which tells its sides apart. It needs no symmetry.")


def confirm_symmetry(workspace: Workspace, part: Part, model: PartModel, folds: int, flips: bool) -> Symmetry:
    """For a plain part. Slow, since the axis is fitted again."""
    assert model.solid and model.edges
    symmetry = confirmed(propose_symmetry(model.solid, model.edges), model.solid, model.edges, folds, flips)
    workspace.parts.set_symmetry(part.id, symmetry)
    return symmetry
