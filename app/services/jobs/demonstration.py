"""Keeping what a demonstration learnt, and completing it once its connector has been trained."""

from __future__ import annotations

from dataclasses import replace

from app.runtime.cell_setup import CellSetup
from app.services.connectors.models import finder_of, require_passed, title_of
from app.services.connectors.photos import renew_thumbnail
from core.calibration import View
from core.errors import BadInput
from core.jobs.steps.insert import Album, Insert
from core.motion import MotionCause, TaughtLayout
from core.motion.insertion import Demonstration, InsertionParameters, above_sockets, with_goal_view
from core.progress import Progress
from database import Catalog, LandmarkModel, NewPhoto, Workspace


def keep_photos(workspace: Workspace, demonstration: Demonstration, connector_id: int, progress: Progress) -> Album:
    calibrated, earlier = demonstration.calibrated, workspace.connectors.get(connector_id).photos
    photos = [
        NewPhoto(f"{number:03}.png", view.photo.load(), calibrated.camera, view.camera_from_board)
        for number, view in enumerate(demonstration.views, earlier + 1)
    ]
    scene, _ = workspace.connectors.add_photos(connector_id, photos, progress)
    renew_thumbnail(workspace, connector_id)
    return Album(connector=connector_id, scene=scene, tool_from_camera=calibrated.tool_from_camera)


def with_model(catalog: Catalog, step: Insert, model: LandmarkModel) -> Insert:
    """The step, ready to run by that model. Raises `BadInput` if the model does not find the demonstrated socket."""
    require_passed(model)
    album = step.album
    if album is None or album.connector != model.connector_id:
        message = f"This insertion was not taught with the connector of {title_of(model)}. Demonstrate it again."
        raise BadInput(message, MotionCause.MODEL_UNSUITABLE)
    stored = [photo for photo in catalog.connectors.album(album.connector)[1] if photo.scene == album.scene]
    views = [View(photo.photo, photo.camera_from_board) for photo in stored if photo.camera_from_board]
    if not views or not (camera := stored[0].camera):
        message = "The photos of this insertion's demonstration have been deleted. Demonstrate it again."
        raise BadInput(message, MotionCause.MODEL_UNSUITABLE)
    ready = with_goal_view(step, finder_of(model), views, camera, album.tool_from_camera)
    return ready.model_copy(update={"model": model.id})


def layout_above(setup: CellSetup, insertion: InsertionParameters) -> TaughtLayout:
    """Raised if the socket stands high, so that moves which know no job draw a plug out gently too."""
    layout = above_sockets(setup.require_layout(), [insertion])
    if layout.free_height == setup.require_layout().free_height:
        return setup.taught
    return replace(setup.taught, free_height=layout.free_height, crossing_height=layout.crossing_height)
