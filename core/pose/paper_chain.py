"""The paper's chain and nothing else: YOLO6D, the Euler tree, scaled templates, M_R_Net and PnP. For comparison."""

from __future__ import annotations

from dataclasses import dataclass

import cv2
import numpy as np

from core.arrays import Array, Image
from core.errors import BadInput
from core.geometry import Intrinsics, Pose
from core.imaging import grey
from core.parts import PartCause, PartModel
from core.pose.detector import LIKELY, Detector
from core.pose.estimate import PoseEstimate, PoseState, Rejection
from core.pose.patches.feature_poses import solve_pose
from core.pose.patches.matcher import TEMPLATE, WINDOW, Matcher
from core.pose.patches.view_index import ViewIndex

ROLLS = 100  # the paper's database holds each photo turned so many ways; here a template is turned as it is cut
TOLERANCE = 2.0  # pixels
MIN_INLIER_RATIO = 0.5  # of the patches, for `found`


@dataclass(frozen=True)
class Sizes:
    window: int = WINDOW  # pixels a side: the paper's x
    template: int = TEMPLATE  # and its z
    patches: int = 16


USUAL = Sizes()


class PaperChain:
    def __init__(self, part: str, model: PartModel, camera: Intrinsics, sizes: Sizes = USUAL) -> None:
        if not model.detector:
            raise BadInput(
                f"The paper's method starts from YOLO6D. Train it for '{part}' first: pegwright train PART",
                PartCause.NOT_TRAINED,
            )
        self._part, self._model, self._camera, self._sizes = part, model, camera, sizes
        self._detector, self._matcher = Detector(model.detector), Matcher()
        self._centre = np.array(self._detector.subject.points[0])
        rolls = np.array([Pose.from_rotvec((0, 0, 2 * np.pi * step / ROLLS)).rotation for step in range(ROLLS)])
        self._views = ViewIndex(
            np.concatenate([rolls @ self._aimed(keyframe.camera_from_board) for keyframe in model.keyframes])
        )
        self._views.nearest(np.eye(3))  # compiles, so that no picture waits for it

    def locate(self, image: Image, start: Pose | None = None) -> PoseEstimate:
        """A rough `camera_from_part` as `start` takes YOLO6D's place."""
        board_from_part = self._model.frame.board_from_part
        if (rough := start @ board_from_part.inverse() if start else self._detected(image)) is None:
            return PoseEstimate.lost(self._part)
        pose, inlier_pixels, share = self._refined(image, rough)
        return PoseEstimate(
            self._part,
            PoseState.FOUND if share >= MIN_INLIER_RATIO else PoseState.UNCERTAIN,
            pose @ board_from_part,
            rejection=None if share >= MIN_INLIER_RATIO else Rejection.LOW_CONFIDENCE,
            coverage=share,
            start=rough @ board_from_part,
            patches=inlier_pixels,
        )

    def _detected(self, image: Image) -> Pose | None:
        detections = self._detector.detect(image, self._camera)
        return detections[0].camera_from_board if detections and detections[0].confidence > LIKELY else None

    def _refined(self, image: Image, rough: Pose) -> tuple[Pose, Array, float]:
        """The pose, the pixels that agree with it, and their share of the patches."""
        unrefined = rough, np.zeros((0, 2)), 0.0
        if rough.apply(self._centre)[2] < self._detector.subject.diagonal / 2:
            return unrefined
        view, roll = divmod(int(self._views.nearest(self._aimed(rough))[0]), ROLLS)
        keyframe, reach, camera, sizes = (
            self._model.keyframes[view],
            self._model.reach[:, view],
            self._camera,
            self._sizes,
        )
        # The paper's dz / dx, for cameras that may differ.
        scale = (camera.focal * np.linalg.norm(keyframe.camera_from_board.apply(self._centre))) / (
            keyframe.camera.focal * np.linalg.norm(rough.apply(self._centre))
        )
        shown = np.flatnonzero(reach)
        points = self._model.points[shown[np.argsort(scale * reach[shown] < sizes.template / 3, kind="stable")]]
        if not len(points := points[: sizes.patches]):
            return unrefined
        expected = np.floor(camera.project(rough.apply(points))) + 0.5  # a window's centre lies between pixels
        roll_rad = 2 * np.pi * roll / ROLLS
        shades = grey(image)
        windows = [_cut(shades, pixel, sizes.window) for pixel in expected]
        templates = [_cut(keyframe.image, pixel, sizes.template, scale, roll_rad) for pixel in keyframe.project(points)]
        pixels = expected + whole_pixel_offsets(self._matcher, windows, templates)
        if (pose := solve_pose(points, pixels, camera, TOLERANCE)) is None:
            return unrefined
        inliers = np.linalg.norm(camera.project(pose.apply(points)) - pixels, axis=1) < TOLERANCE
        return pose, pixels[inliers], np.count_nonzero(inliers) / sizes.patches

    def _aimed(self, camera_from_board: Pose) -> Array:
        """The rotation, had the camera turned to face the part."""
        camera_from_aimed = Pose.looking_at((0, 0, 0), camera_from_board.apply(self._centre), (0, 1, 0))
        return camera_from_aimed.rotation.T @ camera_from_board.rotation


def whole_pixel_offsets(matcher: Matcher, windows: list[Image], templates: list[Image]) -> Array:
    """For patches of any size. M_R_Net has one size, so they are resized to it, and a small template is padded."""
    zoom = WINDOW / len(windows[0])
    side = round(zoom * len(templates[0]))
    large_windows = [cv2.resize(window, (WINDOW, WINDOW)) for window in windows]
    large_templates = [np.pad(cv2.resize(each, (side, side)), (TEMPLATE - side) // 2, "edge") for each in templates]
    return np.rint(matcher.match(np.array(large_windows), np.array(large_templates))[0] / zoom)


def _cut(image: Image, centre: Array, side: int, scale: float = 1.0, roll_rad: float = 0.0) -> Image:
    warp: Array = cv2.getRotationMatrix2D(centre.tolist(), -np.degrees(roll_rad), scale)
    warp[:, 2] += (side - 1) / 2 - centre
    return cv2.warpAffine(image, warp, (side, side), borderMode=cv2.BORDER_REPLICATE)
