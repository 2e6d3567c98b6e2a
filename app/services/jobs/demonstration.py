"""Keeping what a showing learnt, and completing it once its connector has been trained."""

from __future__ import annotations

from app.services.connectors.models import finder_of, title_of
from app.services.connectors.photos import renew_thumbnail
from core.calibration import View
from core.errors import BadInput
from core.motion.insertion import Album, Demonstration, Insert, with_goal_view
from core.progress import Progress
from database import LandmarkModel, NewPhoto, Workspace

LEARNT = "entry", "yaw", "depth", "play", "seat_force"


def keep_showing(
    workspace: Workspace, learning: Demonstration, connector_id: int, step: Insert, progress: Progress
) -> Insert:
    """Adds its photos to a connector, for Annotate. Gives `step` with what was learnt, and with no model yet."""
    calibrated, earlier = learning.calibrated, workspace.connectors.get(connector_id).photos
    photos = [
        NewPhoto(f"{number:03}.png", view.photo.load(), calibrated.camera, view.camera_from_board)
        for number, view in enumerate(learning.views, earlier + 1)
    ]
    scene, _ = workspace.connectors.add_photos(connector_id, photos, progress)
    renew_thumbnail(workspace, connector_id)
    mount = calibrated.tool_from_camera
    album = Album(
        connector=connector_id, scene=scene, camera_turn=tuple(mount.rotvec), camera_place=tuple(mount.translation)
    )
    learnt = {name: getattr(learning.learnt, name) for name in LEARNT}
    return step.model_copy(update=learnt | {"album": album, "model": None, "landmarks": (), "plug": ()})


def with_model(workspace: Workspace, step: Insert, model: LandmarkModel) -> Insert:
    """The shown step, ready to run by that model. Raises `BadInput` if the model does not find the shown socket."""
    album = step.album
    if album is None or album.connector != model.connector_id:
        raise BadInput(f"This insertion was not shown with the connector of {title_of(model)}. Show it again.")
    stored = [photo for photo in workspace.connectors.album(album.connector)[1] if photo.scene == album.scene]
    views = [View(photo.photo, photo.camera_from_board) for photo in stored if photo.camera_from_board]
    if not views or not (camera := stored[0].camera):
        raise BadInput("The photos of this insertion's showing have been deleted. Show it again.")
    ready = with_goal_view(step, finder_of(model), views, camera, album.tool_from_camera)
    return ready.model_copy(update={"model": model.id})
