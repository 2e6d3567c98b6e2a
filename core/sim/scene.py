"""The demo cell's layout, and its MuJoCo model."""

from __future__ import annotations

import mujoco
import numpy as np

from core.arrays import Array
from core.calibration.boards import CharucoBoard, board_picture
from core.devices import Limits
from core.geometry import Box, Intrinsics, Pose
from core.motion import TOOLS, CalibratedCell, pointing_down
from core.sim import parts
from core.sim.clutter import add_clutter
from core.sim.connectors import CONNECTORS
from core.sim.meshes import add_box, add_flat, add_picture
from resources import RESOURCES

BOARD = CharucoBoard(type="charuco", squares=(11, 8), square_mm=28, marker_mm=21, dictionary="DICT_5X5_100")
BOARD_SIZE = np.array([0.308, 0.224, 0])
BOARD_CENTRE = np.array([0.45, 0.0, 0.0002])
BASE_FROM_BOARD = pointing_down(BOARD_CENTRE) @ Pose.from_translation(-BOARD_SIZE / 2)
BASE_FROM_SOCKET = pointing_down((0.43, 0.38, 0.03), np.radians(3))  # until it is moved
CONNECTOR_PLACES = "socket", "held plug", "loose plug", "stuck plug"

RIG = CalibratedCell(
    camera=Intrinsics.pinhole((640, 480), 617.0),  # a RealSense D435's colour picture
    # Tilted until the plug's tip shows at the top of the picture, which leaves the rest clear.
    mount_from_camera=Pose.from_rotvec((np.radians(17.5), 0, 0), (0, 0.075, -0.110)),
    home=pointing_down((0.40, 0.33, 0.13)),
    table=0.0,
    workspace=Box(np.array([0.15, -0.45, 0.005]), np.array([0.75, 0.55, 0.5])),
    tool=TOOLS["fingers"],
    teaching_spot=BOARD_CENTRE + np.array([0, 0, 0.02]),
    viewing_distance=0.3,
    socket_spot=np.array([0.43, 0.38, 0.03]),
    free_height=0.045,
    crossing_height=0.11,
)
LIMITS = Limits(workspace=RIG.workspace)
# The P2HNet paper's equation 12, with the fingertips 30 mm behind the plug's tip. It never sees the plug.
PAPER_MOUNT = Pose.from_rotvec((0, 0, np.radians(89.3)), (0.0512, -0.0354, -0.0659))

OVERVIEW = Intrinsics.pinhole((480, 360), 560.0)
BASE_FROM_OVERVIEW = Pose.looking_at((1.56, -0.22, 0.68), (0.3, 0.14, 0.32), (0, 0, -1))


def build_model() -> tuple[mujoco.MjModel, dict[str, Array]]:
    """The model, and the size of each part in it by name."""
    spec = mujoco.MjSpec.from_string((RESOURCES / "scenes" / "cell.xml").read_text(encoding="utf-8"))
    _add_connectors(spec)
    _add_board(spec)
    shapes = {"carton": parts.carton(), "tin": parts.tin()}
    for name, shape in shapes.items():
        add_picture(spec, name, shape.picture)
    add_clutter(spec, spec.body("clutter"), "carton")
    sizes = {}
    for name, kind in (("carton", "carton"), ("second carton", "carton"), ("tin", "tin")):
        body = spec.worldbody.add_body(name=name, mocap=True)
        add_flat(spec, body, shapes[kind].polygons, kind, shapes[kind].places)
        sizes[name] = shapes[kind].size
    return spec.compile(), sizes


def _add_connectors(spec: mujoco.MjSpec) -> None:
    """All of them in the same places. The world shows one pair at a time."""
    for name, connector in CONNECTORS.items():
        socket, held, loose, stuck = (spec.body(place).add_body(name=f"{name} {place}") for place in CONNECTOR_PLACES)
        connector.add_socket(spec, socket)
        top, bottom = (-0.038, -0.02, connector.height), (0.038, 0.02, BASE_FROM_SOCKET.translation[2])
        add_box(socket, top, bottom, name=f"{name} fixture", material="fixture", conaffinity=1)
        connector.add_plug(spec, held, True)
        connector.add_plug(spec, loose, False)
        connector.add_plug(spec, stuck, False)
        stuck.geoms[-1].conaffinity = 1  # the top of it, which another plug would meet
        for geom in held.geoms:
            geom.density *= name == "db25"  # the arm carries the mass of one plug


def _add_board(spec: mujoco.MjSpec) -> None:
    px_per_m, margin = 4000, 0.014
    picture = np.pad(board_picture(BOARD, px_per_m), round(margin * px_per_m), constant_values=255)
    ink, paper = 25, 240
    add_picture(spec, "board", np.dstack([ink + picture * np.float32((paper - ink) / 255)] * 3).astype(np.uint8))
    places = np.array([[0, 0], [0, 1], [1, 1], [1, 0]])
    corners = np.column_stack([places * (BOARD_SIZE[:2] + 2 * margin) - margin, np.zeros(4)])
    add_flat(spec, spec.worldbody, [BASE_FROM_BOARD.apply(corners)], "board", [places])
