"""Teaching a part from its mesh, alone or with posed photos."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from core.calibration import View
from core.errors import BadInput
from core.geometry import Intrinsics, Pose, unit_vectors
from core.parts import CadModel, DistanceField, Keyframe, Mesh, PartCause, PartModel
from core.progress import Progress
from core.reconstruction.assessment import assess
from core.reconstruction.cad.mesh_model import model_of_mesh
from core.reconstruction.cad.placement import MIN_EDGE_CONTRAST, confusable_poses, edge_contrast, registered
from core.reconstruction.cad.renders import orbit, rendered_views
from core.reconstruction.carving.teachable import MIN_SPAN
from core.reconstruction.patches.draft import within_span
from core.reconstruction.patches.packing import propose_frame
from core.reconstruction.patches.segmentation import BOARD_UP, Table, viewing_distance
from core.reconstruction.symmetry.of_mesh import symmetry_of_mesh

USUAL_DISTANCE, MIN_DISTANCE = 3.2, 1.0  # diagonals of the part
TEST_VIEWS = 5
ON_RENDERS = "It was tested on renders of its mesh only. Watch the real part before you rely on it."
Hull = Callable[[Sequence[View], Progress], DistanceField]


def teach_from_mesh(cad: CadModel, progress: Progress) -> PartModel:
    """In the mesh's own frame."""
    mesh, distance = cad.mesh, cad.distance or USUAL_DISTANCE * cad.mesh.box.diagonal
    if not MIN_DISTANCE * mesh.box.diagonal <= distance <= 1000 * mesh.box.diagonal:
        raise BadInput(
            f"A part that is {1000 * mesh.box.diagonal:.0f} mm across cannot be seen whole from "
            f"{1000 * distance:.0f} mm. Check the distance, and the mesh's unit.",
            PartCause.MESH_UNIT,
        )
    model = model_of_mesh(mesh, distance, progress.stretch(0, 0.4))
    poses = orbit(mesh.box.centre, unit_vectors(np.random.default_rng(0).normal(size=(TEST_VIEWS, 3))), distance)
    tests = rendered_views(mesh, model.camera, {f"test render {n + 1}": pose for n, pose in enumerate(poses)})
    model = judged(model, tests, progress.stretch(0.4, 1))
    assert model.verdict
    return replace(model, verdict=replace(model.verdict, advice=(ON_RENDERS,)))


def placed_in_photos(
    mesh: Mesh, sides: Sequence[Sequence[View]], camera: Intrinsics, hull: Hull, progress: Progress
) -> PartModel:
    """The mesh's model in the first side's frame, with the photos as its views. It has no verdict or symmetry yet."""
    distance = viewing_distance(sides[0])
    span = camera.focal * mesh.box.diagonal / distance
    if span < MIN_SPAN / 2 or distance < MIN_DISTANCE / 1.5 * mesh.box.diagonal:
        raise BadInput(
            f"The mesh is {1000 * mesh.box.diagonal:.0f} mm across, and would cover {span:.0f} pixels in the photos. "
            "Check its unit, and that it is this part's.",
            PartCause.MESH_UNIT,
        )
    distance = max(distance, MIN_DISTANCE * mesh.box.diagonal)
    model, as_given = model_of_mesh(mesh, distance, progress.stretch(0, 0.2)), Pose.identity()

    def place(views: Sequence[View], progress: Progress) -> Pose:
        if not views[0].markers and edge_contrast(model, views, camera, as_given) > MIN_EDGE_CONTRAST:
            return as_given
        return registered(model, hull(views, progress.stretch(0, 0.6)), views, camera, progress.stretch(0.6, 1))

    share = 0.6 / len(sides)
    places = [place(views, progress.stretch(0.2 + n * share, 0.2 + (n + 1) * share)) for n, views in enumerate(sides)]
    if places[0] is not as_given:
        model = model_of_mesh(mesh := mesh.moved(places[0]), distance, progress.stretch(0.8, 1))
    poses = {
        view.photo.name: view.camera_from_board @ board_from_mesh @ places[0].inverse()
        for views, board_from_mesh in zip(sides, places, strict=True)
        for view in views
    }
    crops = (Keyframe.cut(view.photo.load(), camera, view.camera_from_board, mesh.box.corners, 4) for view in sides[0])
    keyframes = [replace(each, image=each.image.copy()) for crop in crops if (each := within_span(crop, mesh.box))]
    frame = propose_frame(mesh.vertices, Table(BOARD_UP, 0.0, 0.0) if sides[0][0].markers else None)
    reach = np.zeros((len(model.points), len(keyframes)), np.uint8)
    return replace(model, frame=frame, camera=camera, views=poses, keyframes=keyframes, reach=reach, photographed=True)


def judged(model: PartModel, held_out: Sequence[View], progress: Progress) -> PartModel:
    """With the mesh's symmetry proposed, and a verdict as if that were confirmed."""
    assert model.mesh and model.edges
    progress.report(0, "Reading its symmetry")
    proposal = symmetry_of_mesh(model.mesh, model.edges)
    confusable = confusable_poses(model.mesh, proposal.symmetry.nearly or proposal.symmetry, progress.stretch(0, 0.1))
    model = replace(
        model, edges=replace(model.edges, symmetry_breaking=proposal.symmetry_breaking), confusable=confusable
    )
    trial = replace(model, symmetry=proposal.symmetry.nearly or proposal.symmetry)
    return replace(model, proposed=proposal.symmetry, verdict=assess(trial, held_out, progress.stretch(0.1, 1)))
