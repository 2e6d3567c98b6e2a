"""Following parts through a stream of frames."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

from core.arrays import Array
from core.calibration.boards import Board, board_pose, find_markers
from core.geometry import Intrinsics, Pose
from core.imaging import BLUE, GREEN, ORANGE, YELLOW, Dots, Frame, Label, Overlay, axes, box_lines
from core.parts import PartModel
from core.pose import PoseEstimate, PoseState, Tracker
from database import Catalog, Part


@dataclass(frozen=True, eq=False)
class Followed:
    model: PartModel
    board: Board | None = None  # that it was taught on
    taught_from: tuple[Pose, ...] = ()  # camera_from_board of each teaching photo, as its markers gave it

    @staticmethod
    def load(catalog: Catalog, part: Part) -> Followed:
        poses = (view.camera_from_board for view in catalog.parts.views(part.id))
        return Followed(catalog.parts.model(part.id), part.board, tuple(filter(None, poses)))


@dataclass(frozen=True, eq=False)
class Seen:
    estimates: list[PoseEstimate]
    camera_from_board: Mapping[str, Pose]  # by the markers, for each part whose board was looked for and is in sight


class Follower:
    """Its first making on a PC compiles the tracker, which takes a while."""

    def __init__(self, parts: Mapping[str, Followed], camera: Intrinsics, copies: int = 1) -> None:
        self.parts, self.camera, self.copies = parts, camera, copies
        self._tracker = Tracker({name: part.model for name, part in parts.items()}, camera, copies)

    def follow(self, frame: Frame, *, with_markers: bool = False) -> Seen:
        """The markers are only for comparison: the estimates owe them nothing."""
        self.camera.require_size(frame.image, frame.name or "The picture")
        return Seen(self._tracker.track(frame.image, frame.depth), self._boards_in(frame) if with_markers else {})

    def name_of(self, estimate: PoseEstimate) -> str:
        return estimate.part if self.copies == 1 else f"{estimate.part} #{estimate.identity + 1}"

    def middle_of(self, part: str, camera_from_part: Pose) -> Array:
        """The pixel of its box's centre."""
        return self.camera.project(camera_from_part.apply(self.parts[part].model.frame.box.centre))[0]

    def overlays(self, seen: Seen, *, stages: bool = False) -> list[Overlay]:
        """Each part's box, axes and name. `stages` adds the start, the markers' truth and the matched patches."""
        drawn: list[Overlay] = []
        for name, camera_from_board in seen.camera_from_board.items() if stages else ():
            frame = self.parts[name].model.frame
            drawn.append(box_lines(self.camera, camera_from_board @ frame.board_from_part, frame.box, GREEN, width=7))
        for estimate in seen.estimates:
            if not (pose := estimate.camera_from_part):
                continue
            frame, found = self.parts[estimate.part].model.frame, estimate.state == PoseState.FOUND
            colour = BLUE if found else YELLOW
            if stages:
                drawn.append(Dots(estimate.patches, YELLOW, 2.5))
                drawn += [box_lines(self.camera, estimate.start, frame.box, ORANGE)] if estimate.start else []
            drawn.append(edges := box_lines(self.camera, pose, frame.box, colour, 2.5, dashed=not found))
            if found:
                drawn += axes(self.camera, pose, 0.35 * frame.box.diagonal)
                for name, point in frame.points.items():
                    pixels = self.camera.project(pose.apply(point))
                    drawn += [Dots(pixels, YELLOW, 4), Label(name, pixels[0], YELLOW)]
            if len(corners := edges.segments.reshape(-1, 2)):
                name = self.name_of(estimate)
                drawn.append(Label(name if found else f"{name}: uncertain", corners[corners[:, 1].argmin()]))
        return sorted(drawn, key=lambda overlay: isinstance(overlay, Label))  # so that no line crosses a name

    def _boards_in(self, frame: Frame) -> dict[str, Pose]:
        poses: dict[str, Pose | None] = {}  # parts that share a board share the search for it
        for board in (part.board for part in self.parts.values()):
            if board and repr(board) not in poses:
                markers = find_markers(frame.image, board)
                poses[repr(board)] = board_pose(markers, self.camera) if markers else None
        return {name: pose for name, part in self.parts.items() if (pose := poses.get(repr(part.board)))}
