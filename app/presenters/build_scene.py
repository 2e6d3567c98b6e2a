"""A built part as the Build tab draws it."""

from __future__ import annotations

import numpy as np

from core.arrays import Array
from core.overlays import GREEN, ORANGE, YELLOW
from core.pose.model import PartModel
from core.shape.firm import firm
from core.shape.proposal import Proposal
from widgets.orbit_view import Scene

LAMP = np.array([15, -30, 55])  # in the part's frame, in grey levels
PIECE = 0.008  # of the part's diagonal: half the length at which a piece of edge is drawn


def scene_of(model: PartModel, proposal: Proposal | None) -> Scene:
    frame, size = model.frame, model.frame.box.diagonal
    part_from_board = frame.board_from_part.inverse()

    def segments(middles: Array, halves: Array) -> Array:
        return part_from_board.apply(np.stack([middles - halves, middles + halves], axis=-2))

    lines, shades, normals = [], model.shades, model.normals @ part_from_board.rotation.T
    if model.solid and model.edges and proposal:
        edges, symmetry = firm(model.edges, model.solid), model.symmetry or proposal.symmetry
        pieces = segments(edges.points, PIECE * size * edges.tangents)
        lines.append((pieces, GREEN, 2.0))
        shades = np.clip(normals @ LAMP + 35, 0, 255).astype(np.uint8)  # dim and even, so that the edges stand out
        if symmetry.nearly:
            lines.append((pieces[np.isin(edges.points, proposal.telling).all(axis=1)], ORANGE, 3.0))
        if symmetry.matters or symmetry.nearly:
            lines.append(
                (
                    segments(symmetry.centre, (np.ptp(model.points @ symmetry.axis) / 2 + 0.15 * size) * symmetry.axis),
                    YELLOW,
                    2.0,
                )
            )
    return Scene(part_from_board.apply(model.points), normals, shades, frame.box, (), dict(frame.points), lines)
