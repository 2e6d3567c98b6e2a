"""The running link: the state machine and its listeners, on one thread."""

from __future__ import annotations

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from threading import Thread
from time import monotonic

from app.api import Pegwright
from app.link.addresses import Peers, address_of, bind
from app.link.caller import Caller
from app.link.listener import Dialogue, Listener
from app.link.machine import Machine
from app.link.modbus import ModbusPeer
from app.link.text import TextPeer
from app.services.line import LinkSettings
from core.errors import BadInput, GeneralCause

TICK_S = 0.01


class Link:
    """Listening from the moment it is made until `close`. It takes no control: `api.line.hand_over` gives that."""

    def __init__(self, api: Pegwright, settings: LinkSettings, clock: Callable[[], float] = monotonic) -> None:
        wanted = {name: address for name, address in (("modbus", settings.modbus), ("text", settings.text)) if address}
        if not wanted:
            raise BadInput("Give the link an address to listen on, such as 127.0.0.1:5020.", GeneralCause.WRONG_USAGE)
        self._api, self._closing, peers = api, False, Peers(settings.peers)
        api.line.require_may_listen(settings)
        self._camera_work = ThreadPoolExecutor(1, "robot's camera")
        dialogues: dict[str, Callable[[str], Dialogue]] = {
            "modbus": lambda peer: ModbusPeer(Caller(self.machine, peer)),
            "text": lambda peer: TextPeer(api, Caller(self.machine, peer), self._camera_work),
        }
        with ExitStack() as if_it_fails:
            sockets = {name: if_it_fails.enter_context(bind(address)) for name, address in wanted.items()}
            self.machine = Machine(api, clock)
            if_it_fails.pop_all()
        self.addresses = {name: address_of(bound) for name, bound in sockets.items()}
        self.listeners = {name: Listener(bound, peers, dialogues[name]) for name, bound in sockets.items()}
        self._thread = Thread(target=lambda: asyncio.run(self._serve()), name="link")
        self._thread.start()

    def close(self) -> None:
        """A cycle that the line began is stopped, and control returns to the window. It may be called twice."""
        self._closing = True
        self._thread.join()

    async def _serve(self) -> None:
        net = self._api.station.net
        asyncio.get_running_loop().set_exception_handler(
            lambda _, context: net.catch(context.get("exception") or RuntimeError(context["message"]))
        )
        listening = [asyncio.create_task(listener.listen()) for listener in self.listeners.values()]
        while True:
            with net.catching():
                self.machine.tick()
            await asyncio.sleep(TICK_S)
            if self._closing:
                break
        for task in listening:
            task.cancel()
        await asyncio.wait(listening)
        self.machine.close()
        self._camera_work.shutdown(cancel_futures=True)
        self._api.line.take_back()
