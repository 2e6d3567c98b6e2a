"""Where a mesh lies in posed photos, and how it may be laid on itself."""

from __future__ import annotations

from collections.abc import Sequence

import cv2
import numpy as np
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation

from core.arrays import Array
from core.calibration import View
from core.errors import BadInput
from core.geometry import Intrinsics, Pose, add_error, evenly, packed_intrinsics, rigid_fit
from core.parts import DistanceField, Keyframe, Mesh, PartCause, PartModel, Symmetry
from core.pose import Picture, locator_for
from core.pose.edges import lines_across
from core.progress import Progress

PHOTOS, EDGELETS = 12, 300
OFF_EDGE_PX = (-9, -6, 6, 9)
MIN_EDGE_CONTRAST = 1.25  # the gradient on the mesh's edges, over that beside them
MIN_SIZE_RATIO, MAX_SIZE_RATIO = 0.6, 1.5  # of the mesh to the hull, which is the larger
MESH_POINTS, HULL_POINTS, ICP_STEPS = 4000, 250, 20
ICP_OVERLAP = 0.7  # the share of the points that count
FINALISTS, REFINING_PHOTOS = 4, 5
SAME_POSE, DISTINCT_POSE, CONFUSABLE_RESIDUAL = 0.05, 0.1, 0.02  # of the diagonal
MAX_CONFUSABLE = 7


def edge_contrast(model: PartModel, views: Sequence[View], camera: Intrinsics, board_from_mesh: Pose) -> float:
    """About 1 if the mesh is not where `board_from_mesh` puts it, and well over that if it is."""
    assert model.edges and model.mesh
    box, ratios = model.mesh.box, []
    for view in evenly(views, PHOTOS):
        pose = view.camera_from_board @ board_from_mesh
        crop = Keyframe.cut(view.photo.load(), camera, pose, box.corners, 2 * max(OFF_EDGE_PX), colour=True)
        if not crop or pose.apply(box.centre)[2] < box.diagonal / 2:
            ratios.append(0.0)
            continue
        points, tangents, _ = model.edges.in_sight(pose.matrix, tuple(box.centre), EDGELETS, 2)
        lines = lines_across(packed_intrinsics(crop.camera), pose.matrix, points, tangents).astype(np.float32)
        image = cv2.GaussianBlur(crop.image.astype(np.float32), (0, 0), 1.0)
        on, *off = (_step_across(image, lines, offset) for offset in (0, *OFF_EDGE_PX))
        ratios.append(on / (np.mean(off) + 1e-3))
    return float(np.median(ratios))


def _step_across(image: Array, lines: Array, offset_px: float) -> float:
    if not len(lines):
        return 0.0
    places = lines[:, None, :2] + np.array([[offset_px - 1.5], [offset_px + 1.5]], np.float32) * lines[:, None, 2:]
    levels = cv2.remap(image, places, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    return float(np.sqrt(np.abs(levels[:, 0] - levels[:, 1])).mean() ** 2)


def registered(
    model: PartModel, hull: DistanceField, views: Sequence[View], camera: Intrinsics, progress: Progress
) -> Pose:
    """`board_from_mesh`: roughly by the part's visual hull, and then exactly by its edges in the photos."""
    assert model.mesh
    mesh, locator = model.mesh, locator_for("", model)
    points = mesh.samples(MESH_POINTS)[0]
    surface = np.random.default_rng(0).permutation(hull.points()[0])[:HULL_POINTS]
    _require_same_size(mesh, _rms_radius(points) / _rms_radius(surface))
    fits = _alignments(points, surface, progress.stretch(0, 0.3))
    finalists = _distinct([pose for _, pose in fits], mesh, [Pose.identity()])
    pictures = {view: Picture(view.photo.load(), camera) for view in views[:REFINING_PHOTOS]}

    def refined(rough: Pose) -> list[Pose]:
        fitted = ((view, locator.from_rough(each, view.camera_from_board @ rough)) for view, each in pictures.items())
        poses = [view.camera_from_board.inverse() @ each.fit.camera_from_board for view, each in fitted if each]
        return [rough, *poses, *(_mean(poses, pose, points[:100], mesh.box.diagonal) for pose in poses)]

    poses = [
        pose
        for each in progress.stretch(0.3, 1).map(refined, finalists[:FINALISTS], "Placing the mesh")
        for pose in each
    ]
    contrasts = [edge_contrast(model, views, camera, pose) for pose in poses]
    if max(contrasts) < MIN_EDGE_CONTRAST:
        raise BadInput(
            "The mesh does not fit the part in the photos. Check that it is this part's, and its unit.",
            PartCause.MESH_MISMATCH,
        )
    return poses[int(np.argmax(contrasts))]


def confusable_poses(mesh: Mesh, symmetry: Symmetry, progress: Progress) -> list[Pose]:
    """`board_from_board` under which most of the mesh lies on itself, as a brick does upside down. Its blank side
    then fits a picture better than the right one, which has more edges to miss."""
    points = mesh.samples(MESH_POINTS)[0]
    fits = _alignments(points, points[-HULL_POINTS:], progress)
    alike = [pose for residual, pose in fits if residual < CONFUSABLE_RESIDUAL * mesh.box.diagonal]
    return _distinct([Pose.identity(), *alike], mesh, symmetry.rotations())[1 : MAX_CONFUSABLE + 1]


def _alignments(source: Array, target: Array, progress: Progress) -> list[tuple[float, Pose]]:
    """ICP from the icosahedron's 60 rotations: each mean residual and `target_from_source`, the best first."""
    tree, rotations = KDTree(source), progress.over(Rotation.create_group("I").as_matrix(), "Aligning the mesh")
    starts = (Pose(rotation, target.mean(axis=0) - rotation @ source.mean(axis=0)) for rotation in rotations)
    return sorted((_icp(tree, target, start) for start in starts), key=lambda fit: fit[0])


def _distinct(poses: Sequence[Pose], mesh: Mesh, equal: Sequence[Pose]) -> list[Pose]:
    kept, (points, _) = list[Pose](), mesh.samples(30)
    for pose in poses:
        gaps = (add_error(pose @ rotation, other, points) for other in kept for rotation in equal)
        if all(gap > DISTINCT_POSE * mesh.box.diagonal for gap in gaps):
            kept.append(pose)
    return kept


def _require_same_size(mesh: Mesh, ratio: float) -> None:
    if not MIN_SIZE_RATIO < ratio < MAX_SIZE_RATIO:
        raise BadInput(
            f"The mesh is {1000 * mesh.box.diagonal:.0f} mm across, {ratio:.2g} times the part in the photos. "
            "Check its unit, and that it is this part's.",
            PartCause.MESH_UNIT,
        )


def _rms_radius(points: Array) -> float:
    return float(np.sqrt(points.var(axis=0).sum()))


def _icp(mesh_points: KDTree, hull_points: Array, board_from_mesh: Pose) -> tuple[float, Pose]:
    """Trimmed ICP: the mean residual, and the pose. The hull is laid on the mesh, whose inner faces no hull has."""
    for _ in range(ICP_STEPS):
        residuals, nearest = mesh_points.query(board_from_mesh.inverse().apply(hull_points))
        kept = np.argsort(residuals)[: int(ICP_OVERLAP * len(residuals))]
        board_from_mesh = rigid_fit(mesh_points.data[nearest[kept]], hull_points[kept])
    return float(residuals[kept].mean()), board_from_mesh


def _mean(poses: Sequence[Pose], near: Pose, points: Array, diagonal: float) -> Pose:
    alike = [pose.apply(points) for pose in poses if add_error(pose, near, points) < SAME_POSE * diagonal]
    return rigid_fit(points, np.mean(alike, axis=0))
