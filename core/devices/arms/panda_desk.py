"""The Panda's web interface, which opens its brakes and switches on its control interface (FCI)."""

from __future__ import annotations

from contextlib import ExitStack, suppress
from functools import partial

import panda_py
from requests import Session

from core.devices.arms.driver import Say
from core.devices.choices import PandaChoice
from core.errors import DeviceError

PATIENCE = 5.0, 60.0  # seconds to connect, and to answer: the brakes open one by one


class _Desk(panda_py.Desk):
    """The library's own writes the control token to a file, waits for ever, and would go through a proxy."""

    _session: Session

    def _load_token(self) -> panda_py.Token:
        return panda_py.Token()

    def _save_token(self, token: panda_py.Token) -> None:
        self._token = token

    def login(self) -> None:
        self._session.trust_env = False
        vars(self._session)["request"] = partial(self._session.request, timeout=PATIENCE)
        super().login()


def open_desk(choice: PandaChoice, password: str, say: Say, opened: ExitStack) -> None:
    say(0.1, "Logging in to Desk")
    try:
        desk = _Desk(f"{choice.address}:{choice.desk_port}", choice.user, password)
    except ConnectionError:  # the library's word for a refusal, whose text may repeat what was sent
        raise DeviceError(f"Desk refused the user {choice.user}. Check the name and the password.") from None
    except OSError as error:
        raise DeviceError(f"Desk does not answer at {choice.address}. Check the cable and the address.") from error
    opened.callback(_leave, desk)
    try:
        if not desk.has_control():
            raise DeviceError("Someone else has control of the Panda. Release control in Desk, then connect again.")
        say(0.2, "Opening the brakes")
        desk.unlock()
        say(0.4, "Activating FCI")
        desk.activate_fci()
    except OSError as error:
        raise DeviceError(f"Desk would not make the arm ready ({error}). Open Desk and mend what it shows.") from error


def _leave(desk: _Desk) -> None:
    with suppress(OSError):
        desk.release_control()
        desk.logout()
