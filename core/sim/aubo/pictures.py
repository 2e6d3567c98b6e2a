"""Pictures of the AUBO cell and of its parts, drawn by the studio with shadows and highlights."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import cache
from itertools import pairwise

import numpy as np
from numpy.random import Generator, default_rng

from core.arrays import Array, Image
from core.geometry import Intrinsics, Pose
from core.imaging import Frame
from core.rendering import (
    PAPER,
    STEEL,
    CsgShape,
    Finish,
    RenderSettings,
    Studio,
    TexturedSolid,
    block,
    board_sheet,
    bolt,
    clouds,
    dome,
    ellipsoid,
    housing,
    nut,
    plastic,
    printed,
    rod,
    sheet,
    table,
)
from core.sim.aubo.arm import joints_of
from core.sim.aubo.scene import BOARD, BOARD_MIDDLE, FENCE, PAD_DIAMETER, RIG, TOOL_FROM_BOARD, TOOL_LENGTH
from core.sim.aubo.world import AuboWorld, Moment
from core.sim.disturbances import Disturbances
from core.sim.sensor import BLUR

PARTS: dict[str, TexturedSolid | CsgShape] = {
    "nut": nut(),
    "bolt": bolt(),
    "housing": housing(),
}
FOAM, ORANGE, GREY = Finish((38, 36, 36)), plastic((40, 120, 240)), plastic((95, 92, 90))
LINKS = (0.15, GREY), (0.1, ORANGE), (0.08, ORANGE), (0.08, GREY), (0.08, ORANGE), (0.08, GREY)  # diameters
TABLES = ([52, 56, 36], [66, 72, 46]), ([120, 130, 140], [140, 150, 160])  # a dark mat, and a bench as grey as steel
ODDS_AND_ENDS, CLEAR_OF_PARTS = 10, 0.06
OVERVIEW = Intrinsics.pinhole((480, 360), 520.0)
BASE_FROM_OVERVIEW = Pose.looking_at((1.05, -0.75, 0.72), (0.33, -0.03, 0.17), (0, 0, -1))
BOARD_VIEWS = dome(48, 0.4, BOARD_MIDDLE - (0, 0, 0.015), (np.radians(25), np.radians(87)))  # camera_from_board
HELD_STILL = 1.5  # seconds
STILL = 6  # decimals of a pose that count as a change


class AuboPainter:
    """Draws remembered moments, so that it never touches the running physics. Use it on one thread."""

    def __init__(self, world: AuboWorld) -> None:
        self._world = world
        self._studios = Studio(RIG.camera), Studio(OVERVIEW)
        tops = (clouds(default_rng(0), (800, 800), *shades, cell=15) for shades in TABLES)
        self._tables = [sheet(top, 500, (-0.9, -0.8, PAPER)) for top in tops]
        self._sheet = sheet(printed(default_rng(0), (420, 300)), 3000)
        self._kept: dict[Studio, tuple[object, Image]] = {}

    def reset(self, rng: Generator, disturbances: Disturbances) -> None:
        self._base_from_camera = RIG.mount_from_camera @ disturbances.hand_eye
        self._look = RenderSettings(blur=BLUR, noise=0)
        self._clutter: list[TexturedSolid | CsgShape] = []
        self._table = self._tables[0]
        if disturbances.untidy:
            lamp = rng.normal(0, 0.45), rng.normal(0, 0.45), -1.0
            self._look = replace(
                self._look, towards_lamp=lamp, ambient=rng.uniform(0.4, 0.65), lamp=rng.uniform(0.3, 0.55)
            )
            self._clutter = [self._sheet.moved(_anywhere(rng)), *(_odd(rng) for _ in range(ODDS_AND_ENDS))]
            self._table = self._tables[rng.integers(len(TABLES))]
        self._kept.clear()

    def frame(self, time: float, carries_board: bool) -> Frame:
        moment = self._world.moment(time)
        return Frame(self._draw(self._studios[0], self._base_from_camera, moment, carries_board), moment.time)

    def board(self, time: float) -> Frame:
        """The nut on the marker board, which is held still for a while in each of the `BOARD_VIEWS`."""
        view = BOARD_VIEWS[int(time / HELD_STILL) % len(BOARD_VIEWS)]
        return Frame(self._photo(self._studios[0], view, view, lambda: on_board("nut")), time)

    def overview(self, carries_board: bool) -> Image:
        return self._draw(self._studios[1], BASE_FROM_OVERVIEW, self._world.moment(), carries_board)

    def _draw(self, studio: Studio, base_from_camera: Pose, moment: Moment, carries_board: bool) -> Image:
        state = moment.layout, carries_board, np.round([moment.tool.matrix, moment.nut.matrix], STILL).tolist()
        camera_from_table = base_from_camera.inverse() @ self._world.base_from_table
        return self._photo(studio, state, camera_from_table, lambda: self._things(moment, carries_board))

    def _photo(
        self, studio: Studio, state: object, pose: Pose, things: Callable[[], list[TexturedSolid | CsgShape]]
    ) -> Image:
        """A scene is drawn again only when its `state` has changed."""
        if studio not in self._kept or self._kept[studio][0] != state:
            self._kept[studio] = state, studio.photo(pose, things(), self._look).image
        return self._kept[studio][1]

    def _things(self, moment: Moment, carries_board: bool) -> list[TexturedSolid | CsgShape]:
        """From the table upwards, since each throws its shadow on those before it."""
        table_from_base, layout = self._world.base_from_table.inverse(), moment.layout
        if carries_board:
            carried = _board().moved(table_from_base @ moment.tool @ TOOL_FROM_BOARD)
            return [self._table, carried, *(link.moved(table_from_base) for link in _arm(moment))]
        feet = np.array([pose.translation for pose in (layout.nut, layout.bolt, layout.housing)])
        clutter = [
            thing
            for thing in self._clutter
            if isinstance(thing, TexturedSolid)
            or np.linalg.norm(feet - thing.box.centre, axis=1).min() > CLEAR_OF_PARTS
        ]
        fence = CsgShape((block(FENCE.size, (*FENCE.centre[:2], FENCE.high[2])),), GREY)
        return [
            self._table,
            *clutter,
            PARTS["housing"].moved(layout.housing),
            PARTS["bolt"].moved(layout.bolt),
            PARTS["nut"].moved(table_from_base @ moment.nut),
            *(thing.moved(table_from_base) for thing in (fence, *_arm(moment))),
        ]


@cache
def _board() -> TexturedSolid:
    return board_sheet(BOARD)


@cache
def on_board(part: str) -> list[TexturedSolid | CsgShape]:
    return [table(1, cluttered=False), _board(), PARTS[part].moved(Pose.from_translation(BOARD_MIDDLE))]


def _arm(moment: Moment) -> list[CsgShape]:
    pad = moment.tool @ Pose.from_translation((0, 0, -moment.squeeze))
    things = [
        CsgShape((rod(PAD_DIAMETER, 0.008),), FOAM).moved(pad),
        CsgShape((rod(0.016, TOOL_LENGTH, (0, 0, -0.008)),), STEEL).moved(pad),
    ]
    if (joints := joints_of(moment.tool)) is not None:
        things += [_link(*ends, *link) for ends, link in zip(pairwise(joints), LINKS, strict=True)][::-1]
    return things


def _link(start: Array, end: Array, diameter: float, finish: Finish) -> CsgShape:
    """With a ball at its start, for the joint."""
    pieces = rod(diameter, float(np.linalg.norm(end - start))), ellipsoid(np.full(3, 0.56 * diameter))
    return CsgShape(pieces, finish, shadow=False).moved(Pose.looking_at(start, 2 * start - end, (0.6, 0.7, 0.1)))


def _anywhere(rng: Generator) -> Pose:
    return Pose.from_rotvec((0, 0, rng.uniform(0, 2 * np.pi)), (*rng.uniform((-0.2, -0.22), (0.15, 0.22)), 0))


def _odd(rng: Generator) -> CsgShape:
    """An offcut or a washer, which is seen but not felt."""
    size, finish = rng.uniform((0.008, 0.006, 0.002), (0.04, 0.02, 0.008)), plastic(tuple(rng.uniform(30, 230, 3)))
    if rng.random() < 0.6:
        return CsgShape((block(size),), finish).moved(_anywhere(rng))
    return CsgShape((rod(size[0], 0.002), -rod(size[0] / 2, 0.004, (0, 0, 0.001))), STEEL).moved(_anywhere(rng))
