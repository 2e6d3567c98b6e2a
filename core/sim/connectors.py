"""The pairs of connectors that the cell can hold, at their standard sizes.

Like the DB-25, each is drawn in the frame of the plug's tip as it enters: z goes in, and the camera is towards +y.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import mujoco
import numpy as np

from core.arrays import Array
from core.sim import db25
from core.sim.meshes import add_box, add_hull

MM = 0.001  # sizes here are in millimetres, as in the drawings that they come from
Span = tuple[float, float]

USB_PLUG, USB_OPENING, USB_WALL = (12.0, 4.5), (12.5, 5.12), 0.3
RJ45_PLUG, RJ45_OPENING, RJ45_HOUSING = (11.68, 6.6), (11.9, 6.85), 15.9
RJ45_LATCH = (6.2, 1.6), (4.06, 1.3)  # the width and height of each step of the opening for it
PIN, PIN_HOLE, BUSH = 8.0, 8.1, 16.0
HEIGHT = 14.0  # of these sockets
SIDES = 32  # of the round hole


@dataclass(frozen=True, eq=False)
class ConnectorPair:
    title: str
    landmarks: Array  # (n, 3) on the socket's face
    height: float  # of that face above the fixture
    depth: float  # to which the plug goes in
    add_socket: Callable[[mujoco.MjSpec, mujoco.MjsBody], None]
    add_plug: Callable[[mujoco.MjSpec, mujoco.MjsBody, bool], None]  # solid or not


def _usb_socket(spec: mujoco.MjSpec, body: mujoco.MjsBody) -> None:
    x, y = np.divide(USB_OPENING, 2)
    _tube(body, (x, y), USB_WALL, (0, HEIGHT), material="steel", conaffinity=1)
    _tube(body, (x - 0.01, y - 0.01), 0.02, (0.5, 8.88), material="shade")
    _block(body, (-x, x), (-y, y), (8.88, HEIGHT), material="holes", conaffinity=1)
    _block(body, (-5.55, 5.55), (-y + 0.64, -y + 2.48), (0.5, 8.88), material="ivory", conaffinity=1)
    for contact in (-3.5, -1, 1, 3.5):
        _block(body, (contact - 0.5, contact + 0.5), (-y + 2.48, -y + 2.7), (1.3, 8.88), material="gold")


def _usb_plug(spec: mujoco.MjSpec, body: mujoco.MjsBody, solid: bool) -> None:
    x, y = np.divide(USB_PLUG, 2) - USB_WALL
    _tube(body, (x, y), USB_WALL, (-11.75, 0), material="plated", contype=solid)
    _block(body, (-x, x), (y - 1.95, y), (-11.75, -0.3), material="ivory", contype=solid)
    _block(body, (-8, 8), (-4, 4), (-34, -11.75), material="hood")
    _grip(body)


def _rj45_socket(spec: mujoco.MjSpec, body: mujoco.MjsBody) -> None:
    (x, y), outside, wall = np.divide(RJ45_OPENING, 2), RJ45_HOUSING / 2, {"material": "steel", "conaffinity": 1}
    _block(body, (-outside, outside), (y, y + 2.2), (0, HEIGHT), **wall)
    upper = y
    for width, height in (RJ45_OPENING, *RJ45_LATCH):
        for side in (-1, 1):
            _block(body, (side * width / 2, side * outside), (upper - height, upper), (0, HEIGHT), **wall)
        _block(body, (-width / 2, width / 2), (upper - height, upper), (12, HEIGHT), material="holes", conaffinity=1)
        for side in (-1, 1):
            _block(
                body,
                (side * width / 2, side * (width / 2 - 0.02)),
                (upper - height, upper),
                (0.3, 12),
                material="shade",
            )
        upper -= height
    _block(body, (-outside, outside), (upper - 1.5, upper), (0, HEIGHT), **wall)
    for contact in (np.arange(8) - 3.5) * 1.02:
        _block(body, (contact - 0.23, contact + 0.23), (y - 1.6, y), (2.5, 12), material="gold")
    _block(body, (-x, x), (y - 0.02, y), (0.3, 12), material="shade")


def _rj45_plug(spec: mujoco.MjSpec, body: mujoco.MjsBody, solid: bool) -> None:
    x, y = np.divide(RJ45_PLUG, 2)
    _block(body, (-x, x), (-y, y), (-22.5, 0), material="ivory", contype=solid)
    _block(body, (-3, 3), (-y - 1.4, -y), (-6, -0.5), material="ivory", contype=solid)
    _block(body, (-1.6, 1.6), (-y - 2.6, -y - 1.4), (-17, -6), material="ivory")
    for contact in (np.arange(8) - 3.5) * 1.02:
        _block(body, (contact - 0.2, contact + 0.2), (y - 1, y + 0.02), (-3.5, -0.3), material="gold")
    _block(body, (-6.8, 6.8), (-4.5, 4.5), (-34, -22.5), material="insulator")
    _grip(body)


def _bush(spec: mujoco.MjSpec, body: mujoco.MjsBody) -> None:
    turns = np.linspace(0, 2 * np.pi, SIDES + 1)
    round_about = np.column_stack([np.cos(turns), np.sin(turns)])
    inner = PIN_HOLE / 2 / np.cos(np.pi / SIDES)  # the flats are at the hole's radius
    section = (inner + 0.3, 0), (BUSH / 2, 0), (BUSH / 2, HEIGHT), (inner, HEIGHT), (inner, 0.3)
    for side in range(SIDES):
        points = [(*(radius * way), z) for radius, z in section for way in round_about[side : side + 2]]
        add_hull(spec, body, MM * np.array(points), material="steel", conaffinity=1)
    _rod(body, 2 * inner, (10, HEIGHT), material="holes", conaffinity=1)


def _pin(spec: mujoco.MjSpec, body: mujoco.MjsBody, solid: bool) -> None:
    _rod(body, PIN, (-34, 0), material="plated", contype=solid)
    _grip(body)


def _grip(body: mujoco.MjsBody) -> None:
    """A holder as wide as the DB-25's hood, which the fingers are set for."""
    _block(body, (-21, 21), (-6, 6), (-46, -34), material="hood")


def _block(body: mujoco.MjsBody, x: Span, y: Span, z: Span, **geom: object) -> None:
    corner, opposite = MM * np.transpose([x, y, z])
    add_box(body, corner, opposite, **geom)


def _tube(body: mujoco.MjsBody, inside: Span, wall: float, z: Span, **geom: object) -> None:
    x, y = inside
    for side in (-1, 1):
        _block(body, (side * x, side * (x + wall)), (-y, y), z, **geom)
        _block(body, (-x - wall, x + wall), (side * y, side * (y + wall)), z, **geom)


def _rod(body: mujoco.MjsBody, diameter: float, z: Span, **geom: object) -> None:
    size = MM * diameter / 2, MM * (z[1] - z[0]) / 2, 0
    body.add_geom(type=mujoco.mjtGeom.mjGEOM_CYLINDER, pos=(0, 0, MM * np.mean(z)), size=size, **geom)


def _ends_of_edge(size: Span, wall: float = 0.0) -> Array:
    x, y = np.divide(size, 2) + wall
    return MM * np.array([[-x, y, 0], [x, y, 0]])


CONNECTORS = {
    "db25": ConnectorPair("DB-25", db25.LANDMARKS, db25.HEIGHT, db25.DEPTH, db25.add_socket, db25.add_plug),
    "usb-a": ConnectorPair(
        "USB-A", _ends_of_edge(USB_OPENING, USB_WALL), MM * HEIGHT, MM * 8.88, _usb_socket, _usb_plug
    ),
    "rj45": ConnectorPair("RJ45", _ends_of_edge(RJ45_OPENING), MM * HEIGHT, MM * 12, _rj45_socket, _rj45_plug),
    "pin": ConnectorPair("Round pin", np.zeros((1, 3)), MM * HEIGHT, MM * 10, _bush, _pin),
}
