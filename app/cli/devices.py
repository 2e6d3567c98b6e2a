"""Listing and trying the real devices."""

from __future__ import annotations

from contextlib import closing
from typing import TYPE_CHECKING, Annotated

import typer

from app.cli.common import emit, open_workspace, progress_bar, say
from core.errors import BadInput, DeviceError

if TYPE_CHECKING:
    from core.devices import ArmChoice, CameraChoice

FRAMES = 10


def devices(
    context: typer.Context,
    connect: Annotated[
        bool,
        typer.Option(
            "--connect",
            help="Try the camera and the arm chosen in the Setup tab. It opens the brakes and homes the gripper.",
        ),
    ] = False,
) -> None:
    """List the drivers with what each lacks, and the cameras on USB."""
    if connect:
        _try_chosen(context)
        return
    from core.devices import ARMS, CAMERAS, attached_cameras, missing

    for kind in (*CAMERAS, *ARMS):
        lack = missing(kind)
        emit({"driver": kind.model_fields["kind"].default, "title": kind.title, "ready": not lack, "remedy": lack})
    cameras = attached_cameras()
    for camera in cameras:
        emit({"camera": camera.kind, "serial": camera.serial})
    say(f"Cameras on USB: {len(cameras)}. Arms and GigE cameras are never searched for: give their address in Setup.")


def _try_chosen(context: typer.Context) -> None:
    from app.runtime.cell_devices import remembered_choice

    chosen = remembered_choice(open_workspace(context))
    if not chosen.camera and not chosen.arm:
        raise BadInput("No real camera or arm is chosen in this workspace. Choose them in the Setup tab.")
    if chosen.camera:
        _try_camera(chosen.camera)
    if chosen.arm:
        _try_arm(chosen.arm)


def _try_camera(choice: CameraChoice) -> None:
    from core.devices import WallClock, open_camera

    with closing(open_camera(choice, WallClock())) as camera:
        frames = [frame for _ in range(FRAMES) if (frame := camera.read())]
    rate = round((len(frames) - 1) / (frames[-1].time - frames[0].time), 1)
    depth = frames[0].depth is not None
    emit({"camera": choice.kind, "serial": choice.serial, "size": choice.size, "per_second": rate, "depth": depth})


def _try_arm(choice: ArmChoice) -> None:
    from dataclasses import asdict

    from core.devices import WallClock, open_arm

    password = typer.prompt(f"Password of {choice.user}", hide_input=True, err=True) if choice.user else ""
    with progress_bar() as progress, closing(open_arm(choice, WallClock(), password, progress)) as arm:
        state = arm.state()
    pose = state.base_from_tool.matrix.round(6).tolist()
    emit({"arm": choice.kind, "serial": arm.serial, **asdict(arm.abilities), "base_from_tool": pose})
    if state.fault:
        raise DeviceError(state.fault)
