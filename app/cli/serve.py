"""`pegwright serve`: the link to a line, with no window."""

from __future__ import annotations

import signal
from contextlib import closing
from functools import partial
from time import sleep
from typing import Annotated

import typer

from app.cli.common import emit, open_api, progress_bar, say
from app.cli.run import POLL_S, CellOption, password_for
from core.errors import BadInput


def serve(
    context: typer.Context,
    modbus: Annotated[str, typer.Option(metavar="HOST:PORT", help="Listen there for Modbus TCP.")] = "",
    text: Annotated[str, typer.Option(metavar="HOST:PORT", help="Listen there for lines of text.")] = "",
    peer: Annotated[
        list[str] | None, typer.Option(metavar="IP", help="Admit it. Repeat for each. With none, only this PC.")
    ] = None,
    cell: CellOption = None,
) -> None:
    """Let a PLC or a robot drive the station. It begins in Stopped, and ends on Ctrl+C or SIGTERM."""
    from app.link.link import Link
    from app.services.line import LinkSettings

    api, signals = open_api(context), list[int]()
    choice, station = api.cell.choice.of_kind(cell) if cell else api.cell.choice, api.station
    settings = LinkSettings(modbus, text, tuple(peer or ()))
    with closing(Link(api, settings)) as link:  # before any brake opens
        if api.session.has_users:  # from now on, these addresses need no login
            api.line.remember(settings)
        if not (choice.simulated and choice.kind == station.choice.kind):
            password = password_for(choice)
            with progress_bar() as progress:
                api.cell.connect(choice, password, progress)
        if error := station.devices.arm_error or station.devices.camera_error:
            raise BadInput(str(error), error.cause)
        station.vision.warm_up()
        station.net.tell = lambda summary: say(f"The program met an error ({summary}), and has stopped the arm.")
        for number in (signal.SIGINT, signal.SIGTERM):
            usual = signal.signal(number, lambda number, _: signals.append(number))
            context.call_on_close(partial(signal.signal, number, usual))
        with station.net.spread(station.net.catch):
            api.line.hand_over()
            emit({"listening": link.addresses, "cell": station.setup.name})
            while not signals:
                sleep(POLL_S)
