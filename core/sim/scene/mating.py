"""What acts on a held plug besides collisions: the friction of its contacts, its latch, and its cable."""

from __future__ import annotations

from collections.abc import Mapping

import mujoco
import numpy as np
from numpy.random import Generator

from core.arrays import Array
from core.sim.connectors import ConnectorPair
from core.sim.devices.arm import SimArm
from core.sim.devices.fingers import Fingers
from core.sim.disturbances import Disturbances
from core.sim.scenario import Scenario
from core.sim.world import Component, World

PRESLIDING_M = 0.00004  # by which the contacts give before they slide
DAMPING_N_S_M = 1500.0
CAPTURE_RADIUS_M = 0.0015  # of a socket's axis, within which a plug that is deep enough is inside it
CABLE_EXIT_M = np.array([0, 0, -0.048])  # from the plug's tip
WEAK_GRIP_SHARE, WEAK_GRIP_N = 0.6, 3.0  # of the mating force, and at least


class MatingForces(Component):
    """The contacts are an elasto-plastic element along the socket's axis: a stiff spring whose anchor is dragged.

    A person who leads the arm presses the latch and bears all of these forces, so the arm then feels none of them.
    """

    mishaps = {"weak_grip": "Grip the plug too weakly", "latch_broken": "Break the plug's latch"}  # noqa: RUF012

    def __init__(self, world: World, arm: SimArm, gripper: object, connectors: Mapping[str, ConnectorPair]) -> None:
        assert isinstance(gripper, Fingers), "only fingers hold a plug"
        self._world, self._arm, self._fingers, self._connectors, draft = world, arm, gripper, connectors, world.draft
        draft.body("socket").add_site(name="socket")
        draft.add_actuator(
            name="contacts",
            trntype=mujoco.mjtTrn.mjTRN_SITE,
            target="plug",
            refsite="socket",
            gear=(0, 0, 1, 0, 0, 0),
            biastype=mujoco.mjtBias.mjBIAS_AFFINE,
            forcelimited=True,
            forcerange=(-1, 1),
        )

    def reset(self, rng: Generator, scenario: Scenario, disturbances: Disturbances) -> None:
        model = self._world.model
        self._disturbances, self._anchor = disturbances, 0.0
        self._contacts, self._slip, self._tool = model.actuator("contacts"), model.joint("slip"), model.body("tool").id
        self.tick(scenario)
        self._arm.publish()  # the cable pulls from the first reading on

    def peak_force(self, scenario: Scenario) -> float:
        """That this plug meets on its way in."""
        nominal = scenario.mating_force
        if nominal is None:
            nominal = float(np.mean(self._connectors[scenario.connector].mating.force_n))
        return nominal * self._disturbances.mating_scale

    def tick(self, scenario: Scenario) -> None:
        world, peak, acting = self._world, self.peak_force(scenario), self._fingers.holding() and not self._arm.hand
        grip = max(WEAK_GRIP_SHARE * peak, WEAK_GRIP_N) if scenario.weak_grip else self._disturbances.grip_n
        world.model.dof_frictionloss[self._slip.dofadr[0]] = grip
        self._pull_cable(self._disturbances.cable_n * acting)
        depth = self._depth(scenario) if acting and peak and not scenario.socket_missing else None
        if depth is None:
            self._contacts.biasprm[:], self._anchor = 0, np.nan
            return
        mating, stiffness = self._connectors[scenario.connector].mating, peak / PRESLIDING_M
        inwards = outwards = peak * mating.share_at(depth)
        if mating.latch and depth >= mating.latch.depth and not scenario.latch_broken:
            outwards = mating.latch.holds_n
        anchor = depth if np.isnan(self._anchor) else self._anchor
        self._anchor = min(max(anchor, depth - inwards / stiffness), depth + outwards / stiffness)
        self._contacts.biasprm[:3] = stiffness * self._anchor, -stiffness, -DAMPING_N_S_M
        self._contacts.forcerange[:] = -inwards, outwards
        world.mating_axis = scenario.base_from_socket.rotation[:, 2]

    def _depth(self, scenario: Scenario) -> float | None:
        """None unless the plug is in the socket or its neighbour."""
        socket, tip = scenario.base_from_socket, self._world.data.site("plug").xpos
        x, y, depth = (tip - socket.translation) @ socket.rotation
        axes = (0, 0), scenario.neighbour or (0, 0)
        inside = depth > 0 and min(np.hypot(x - a, y - b) for a, b in axes) < CAPTURE_RADIUS_M
        return float(depth) if inside else None

    def _pull_cable(self, force: Array) -> None:
        world, data = self._world, self._world.data
        if force.any() or world.cable.any():
            lever = data.xmat[self._tool].reshape(3, 3) @ CABLE_EXIT_M
            world.cable = np.concatenate([force, np.cross(lever, force)])
            from_centre = lever + data.xpos[self._tool] - data.xipos[self._tool]
            data.xfrc_applied[self._tool] = *force, *np.cross(from_centre, force)
