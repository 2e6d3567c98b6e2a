"""The Panda's web interface, which opens its brakes and switches on its control interface (FCI)."""

from __future__ import annotations

from contextlib import suppress
from functools import partial

import panda_py
from requests import Session

from core.devices.causes import DeviceCause
from core.devices.drivers import DriverContext
from core.errors import DeviceError

TIMEOUTS_S = 5.0, 60.0  # to connect, and to answer: the brakes open one by one


class _Desk(panda_py.Desk):
    """The library's own writes the control token to a file, waits for ever, and would go through a proxy."""

    _session: Session

    def _load_token(self) -> panda_py.Token:
        return panda_py.Token()

    def _save_token(self, token: panda_py.Token) -> None:
        self._token = token

    def login(self) -> None:
        self._session.trust_env = False
        vars(self._session)["request"] = partial(self._session.request, timeout=TIMEOUTS_S)
        super().login()


def open_desk(address: str, port: int, user: str, context: DriverContext) -> None:
    context.report(0.1, "Logging in to Desk")
    try:
        desk = _Desk(f"{address}:{port}", user, context.password)
    except ConnectionError:  # the library's word for a refusal, whose text may repeat what was sent
        message = f"Desk refused the user {user}. Check the name and the password."
        raise DeviceError(message, DeviceCause.LOGIN_REFUSED) from None
    except OSError as error:
        message = f"Desk does not answer at {address}. Check the cable and the address."
        raise DeviceError(message, DeviceCause.NO_ANSWER) from error
    context.resources.callback(_leave, desk)
    try:
        if not desk.has_control():
            message = "Someone else has control of the Panda. Release control in Desk, then connect again."
            raise DeviceError(message, DeviceCause.LOGIN_REFUSED)
        context.report(0.3, "Opening the brakes")
        desk.unlock()
        context.report(0.6, "Activating FCI")
        desk.activate_fci()
    except OSError as error:
        message = f"Desk would not make the arm ready ({error}). Open Desk and mend what it shows."
        raise DeviceError(message, DeviceCause.ARM_NOT_READY) from error


def _leave(desk: _Desk) -> None:
    with suppress(OSError):
        desk.release_control()
        desk.logout()
