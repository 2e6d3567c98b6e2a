"""The symmetry that a taught part's shape suggests."""

from __future__ import annotations

from core.parts import PartModel
from core.reconstruction.symmetry.of_mesh import symmetry_of_mesh
from core.reconstruction.symmetry.proposal import Proposal, propose_symmetry


def proposal_for(model: PartModel) -> Proposal | None:
    """Slow. A textured part has none: its print tells its sides apart."""
    if not (model.solid and model.edges):
        return None
    return symmetry_of_mesh(model.mesh, model.edges) if model.mesh else propose_symmetry(model.solid, model.edges)
