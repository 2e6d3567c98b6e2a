"""A camera whose pictures the studio draws: the table's solids and the arm, with shadows and highlights."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import cache
from itertools import pairwise

import numpy as np
from numpy.random import Generator, default_rng

from core.arrays import Array, Image
from core.calibration.boards import CharucoBoard
from core.geometry import Pose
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
    clouds,
    dome,
    ellipsoid,
    plastic,
    printed,
    rod,
    sheet,
    table,
)
from core.sim.devices.camera import BLUR_PX, SimCamera
from core.sim.devices.position_arm import joint_positions
from core.sim.disturbances import Disturbances
from core.sim.scenario import Scenario
from core.sim.scene.shapes import SOLIDS
from core.sim.spec import BoardSpec
from core.sim.world import Snapshot, World

Solid = TexturedSolid | CsgShape

FOAM, ORANGE, GREY = Finish((38, 36, 36)), plastic((40, 120, 240)), plastic((95, 92, 90))
LINKS = (0.15, GREY), (0.1, ORANGE), (0.08, ORANGE), (0.08, GREY), (0.08, ORANGE), (0.08, GREY)  # diameters in m
TABLE_SHADES = ([52, 56, 36], [66, 72, 46]), ([120, 130, 140], [140, 150, 160])  # a dark mat, and a steel-grey bench
CLUTTER_COUNT, CLUTTER_CLEARANCE_M = 10, 0.06
PRESENTING_PERIOD_S = 1.5  # for which a hand holds the board in each attitude
POSE_DECIMALS = 6  # that count as a change


class StudioCamera(SimCamera):
    def __init__(self, world: World) -> None:
        super().__init__(world)
        assert world.spec.table, "the studio draws only a table of parts"
        self._spec, self._table_spec = world.spec, world.spec.table
        self._studio, self._overview_studio = Studio(self.factory_lens), Studio(world.spec.overview.lens)
        tops = (clouds(default_rng(0), (800, 800), *shades, cell=15) for shades in TABLE_SHADES)
        self._tables = [sheet(top, 500, (-0.9, -0.8, PAPER)) for top in tops]
        self._sheet = sheet(printed(default_rng(0), (420, 300)), 3000)
        self._views = board_views(world.spec.board)
        self._cache: dict[Studio, tuple[object, Image]] = {}

    def reset(self, rng: Generator, scenario: Scenario, disturbances: Disturbances) -> None:
        own = rng.spawn(1)[0]
        self._settings, self._table, self._clutter = (
            RenderSettings(blur=BLUR_PX, noise=0),
            self._tables[0],
            list[Solid](),
        )
        if disturbances.untidy:
            lamp = own.normal(0, 0.45), own.normal(0, 0.45), -1.0
            self._settings = replace(
                self._settings, towards_lamp=lamp, ambient=own.uniform(0.4, 0.65), lamp=own.uniform(0.3, 0.55)
            )
            self._clutter = [self._sheet.moved(_anywhere(own)), *(_offcut(own) for _ in range(CLUTTER_COUNT))]
            self._table = self._tables[own.integers(len(TABLE_SHADES))]
        self._cache.clear()
        super().reset(rng, scenario, disturbances)

    def draw(self, time: float) -> Frame:
        if self._scenario.presenting:
            view, part = self._views[int(time / PRESENTING_PERIOD_S) % len(self._views)], self._scenario.parts
            return Frame(self._photo(self._studio, (view, part), view, lambda: on_board(self._spec.board, part)), time)
        snapshot = self._world.snapshot(time)
        return Frame(self._scene_photo(self._studio, self.base_from_camera(snapshot), snapshot), snapshot.time)

    def overview(self) -> Image:
        return self._scene_photo(self._overview_studio, self._spec.overview.pose, self._world.snapshot())

    def _scene_photo(self, studio: Studio, base_from_camera: Pose, snapshot: Snapshot) -> Image:
        on_tool = self._spec.board.on_tool if self._scenario.carries_board else None
        poses = [self._world.where(name, snapshot).matrix for name in ("tool", *self._table_spec.parts)]
        state = on_tool, np.round(poses, POSE_DECIMALS).tolist()
        camera_from_table = base_from_camera.inverse() @ self._world.where("table", snapshot)
        return self._photo(studio, state, camera_from_table, lambda: self._solids(snapshot, on_tool))

    def _photo(self, studio: Studio, state: object, pose: Pose, solids: Callable[[], list[Solid]]) -> Image:
        """A scene is drawn again only when its `state` has changed."""
        if studio not in self._cache or self._cache[studio][0] != state:
            self._cache[studio] = state, studio.photo(pose, solids(), self._settings).image
        return self._cache[studio][1]

    def _solids(self, snapshot: Snapshot, tool_from_board: Pose | None) -> list[Solid]:
        """From the table upwards, since each throws its shadow on those before it."""
        world, table_from_base = self._world, self._world.where("table", snapshot).inverse()
        arm = [link.moved(table_from_base) for link in self._arm(snapshot)]
        if tool_from_board:
            carried = _sheet_of(self._spec.board.pattern).moved(
                table_from_base @ snapshot.base_from_tool @ tool_from_board
            )
            return [self._table, carried, *arm]
        laid_out = [world.where(f"{name} start", snapshot) for name in self._table_spec.parts]
        feet = table_from_base.apply([pose.translation for pose in laid_out])
        clutter = [
            solid
            for solid in self._clutter
            if isinstance(solid, TexturedSolid)
            or np.linalg.norm(feet - solid.box.centre, axis=1).min() > CLUTTER_CLEARANCE_M
        ]
        parts = [SOLIDS[name].moved(table_from_base @ world.where(name, snapshot)) for name in self._table_spec.parts]
        boxes = [
            CsgShape((block(box.size, (*box.centre[:2], box.high[2])),), GREY) for box in self._table_spec.obstacles
        ]
        return [self._table, *clutter, *parts[::-1], *(box.moved(table_from_base) for box in boxes), *arm]

    def _arm(self, snapshot: Snapshot) -> list[CsgShape]:
        model = self._world.model
        radius, half_length, _ = model.geom("pad").size
        pad = snapshot.base_from_tool @ Pose.from_translation((0, 0, -snapshot.qpos[model.joint("spring").qposadr[0]]))
        solids = [
            CsgShape((rod(2 * radius, 0.008),), FOAM).moved(pad),
            CsgShape((rod(radius, 2 * half_length, (0, 0, -0.008)),), STEEL).moved(pad),
        ]
        if (joints := joint_positions(model, snapshot.base_from_tool)) is not None:
            solids += [_link(*ends, *link) for ends, link in zip(pairwise(joints), LINKS, strict=True)][::-1]
        return solids


def board_views(board: BoardSpec) -> list[Pose]:
    """`camera_from_board` from all round a part at its centre."""
    return dome(48, 0.4, board.size / 2 - (0, 0, 0.015), (np.radians(25), np.radians(87)))


def on_board(board: BoardSpec, part: str) -> list[Solid]:
    return [_bare_table(), _sheet_of(board.pattern), SOLIDS[part].moved(Pose.from_translation(board.size / 2))]


@cache
def _bare_table() -> TexturedSolid:
    return table(1, cluttered=False)


@cache
def _sheet_of(pattern: CharucoBoard) -> TexturedSolid:
    return board_sheet(pattern)


def _link(start: Array, end: Array, diameter: float, finish: Finish) -> CsgShape:
    """With a ball at its start, for the joint."""
    primitives = rod(diameter, float(np.linalg.norm(end - start))), ellipsoid(np.full(3, 0.56 * diameter))
    return CsgShape(primitives, finish, shadow=False).moved(Pose.looking_at(start, 2 * start - end, (0.6, 0.7, 0.1)))


def _anywhere(rng: Generator) -> Pose:
    return Pose.from_rotvec((0, 0, rng.uniform(0, 2 * np.pi)), (*rng.uniform((-0.2, -0.22), (0.15, 0.22)), 0))


def _offcut(rng: Generator) -> CsgShape:
    """A block or a washer, which is seen but not felt."""
    size, finish = rng.uniform((0.008, 0.006, 0.002), (0.04, 0.02, 0.008)), plastic(tuple(rng.uniform(30, 230, 3)))
    if rng.random() < 0.6:
        return CsgShape((block(size),), finish).moved(_anywhere(rng))
    return CsgShape((rod(size[0], 0.002), -rod(size[0] / 2, 0.004, (0, 0, 0.001))), STEEL).moved(_anywhere(rng))
