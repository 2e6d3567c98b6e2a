"""Listing and trying the real devices."""

from __future__ import annotations

from typing import Annotated

import typer

from app.cli.common import emit, open_api, progress_bar, say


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
        cell = open_api(context).cell
        user = arm.user if (arm := cell.choice.arm) else ""
        password = typer.prompt(f"Password of {user}", hide_input=True, err=True) if user else ""
        with progress_bar() as progress:
            for row in cell.try_devices(password, progress):
                emit(row)
        return
    from core.devices import DeviceSettings, attached_cameras, drivers_of

    for kind, settings in drivers_of(DeviceSettings).items():
        remedy = settings.why_unavailable() or None
        emit({"driver": kind, "title": settings.title, "ready": not remedy, "remedy": remedy})
    cameras = attached_cameras()
    for camera in cameras:
        emit({"camera": camera.kind, "serial": camera.serial})
    say(f"Cameras on USB: {len(cameras)}. Arms and GigE cameras are never searched for: give their address in Setup.")
