"""What changes for a part that has a CAD model."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from core.calibration import View
from core.geometry import Pose, rigid_fit
from core.parts import PartModel
from core.reconstruction.cad import rendered_views
from database import StoredView

SAME_VERTEX_M = 1e-6


def views_of(model: PartModel, stored: Sequence[StoredView]) -> list[View]:
    """The photos that it was built from or, where there are none, renders of its mesh."""
    photos = [View(view.photo, model.views[view.photo.name]) for view in stored if view.photo.name in model.views]
    return photos if photos or not model.mesh else rendered_views(model.mesh, model.camera, model.views)


def new_from_old(old: PartModel, new: PartModel, photos_changed: bool) -> Pose | None:
    """What takes the technician's frame from one build to the next, or None if nothing ties the two together.

    The same mesh ties them, wherever the photos put it. So do the same photos.
    """
    if old.mesh and new.mesh and np.array_equal(old.mesh.faces, new.mesh.faces):
        pose = rigid_fit(old.mesh.vertices, new.mesh.vertices)
        if np.abs(pose.apply(old.mesh.vertices) - new.mesh.vertices).max() < SAME_VERTEX_M:
            return pose
    return Pose.identity() if old.photographed and new.photographed and not (old.mesh and photos_changed) else None
