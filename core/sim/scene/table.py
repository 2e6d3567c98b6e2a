"""A table with obstacles and solid parts, which are laid out at random."""

from __future__ import annotations

import numpy as np
from numpy.random import Generator

from core.arrays import Array
from core.geometry import Box, Pose
from core.sim.disturbances import Disturbances
from core.sim.meshes import add_box
from core.sim.scenario import Scenario
from core.sim.scene.shapes import CONTACT_MODELS, PART_BIT, TOOL_BIT
from core.sim.spec import PartSpec
from core.sim.world import Component, World

PART_EXTENT_M = 0.05  # of the box round a part that must be in view
TABLE_FROM_ELSEWHERE = Pose.from_translation((0, 5, 0))


class Table(Component):
    mishaps = {"part_missing": "Take the part away"}  # noqa: RUF012

    def __init__(self, world: World) -> None:
        assert world.spec.table
        self._world, self._spec, self._calibrated, draft = world, world.spec.table, world.spec.calibrated, world.draft
        for box in self._spec.obstacles:
            add_box(draft.worldbody, box.low, box.high, conaffinity=PART_BIT | TOOL_BIT)
        for name, part in self._spec.parts.items():
            body = draft.worldbody.add_body(name=name, mocap=not part.loose)
            if part.loose:
                body.add_freejoint(name=name)
            CONTACT_MODELS[name](draft, body)
            draft.worldbody.add_body(name=f"{name} start", mocap=True)  # marks where it was laid out

    def reset(self, rng: Generator, scenario: Scenario, disturbances: Disturbances) -> None:
        self._rng, self._base_from_table = rng.spawn(1)[0], self._spec.base_from_table @ disturbances.fixture
        self._world.put("table", self._base_from_table)
        self.reload(scenario)

    def reload(self, scenario: Scenario) -> None:
        for name, (x, y, yaw) in (self._draw_layout() | dict(scenario.layout)).items():
            table_from_part = Pose.from_rotvec((0, 0, yaw), self._spec.base_from_table.inverse().apply([x, y, 0]))
            for body in (name, f"{name} start"):
                self._world.put(body, self._base_from_table @ table_from_part)

    def tick(self, scenario: Scenario) -> None:
        if scenario.part_missing:
            for name in (name for name, part in self._spec.parts.items() if part.loose):
                self._world.put(name, self._base_from_table @ TABLE_FROM_ELSEWHERE)

    def _draw_layout(self) -> dict[str, tuple[float, float, float]]:
        """By rejection sampling, of those parts that have more constraints than their area."""
        parts, rng = self._spec.parts, self._rng
        constrained = [name for name, p in parts.items() if p.round or p.in_view or p.clearance_m or p.spacing_m]
        positions = {
            name: rng.uniform(part.area[0], part.area[1], 2) for name, part in parts.items() if name not in constrained
        }
        while True:
            positions |= {name: rng.uniform(parts[name].area[0], parts[name].area[1], 2) for name in constrained}
            if all(self._allowed(parts[name], positions[name], list(positions.values())) for name in constrained):
                return {name: (positions[name][0], positions[name][1], rng.uniform(-np.pi, np.pi)) for name in parts}

    def _allowed(self, part: PartSpec, position: Array, positions: list[Array]) -> bool:
        nearest = [position.clip(box.low[:2], box.high[:2]) for box in self._spec.obstacles]
        return (
            (not part.round or np.linalg.norm(position - part.area.mean(axis=0)) <= np.ptp(part.area[:, 0]) / 2)
            and all(np.linalg.norm(position - point) >= part.clearance_m for point in nearest)
            and all(other is position or np.linalg.norm(position - other) >= part.spacing_m for other in positions)
            and (not part.in_view or self._in_view(position))
        )

    def _in_view(self, position: Array) -> bool:
        box = Box(
            np.array([*position - PART_EXTENT_M / 2, 0]), np.array([*position + PART_EXTENT_M / 2, PART_EXTENT_M])
        )
        camera, camera_from_base = (
            self._calibrated.camera,
            self._calibrated.base_from_camera(self._calibrated.home).inverse(),
        )
        pixels = camera.project(camera_from_base.apply(box.corners))
        return bool(np.all((pixels >= 0) & (pixels < camera.size)))
