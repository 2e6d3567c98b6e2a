"""What the API offers for joining a line: who is in control, the link's settings and the signals' names."""

from __future__ import annotations

from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING

from pydantic import TypeAdapter

from app.services.differences import compared
from app.services.roles import Role
from app.services.session import Service
from database.names import tidy

if TYPE_CHECKING:
    from app.services.robot_camera import RobotCamera
    from core.jobs import Direction


@dataclass(frozen=True)
class LinkSettings:
    """An address is HOST:PORT, and an empty one is not listened on."""

    modbus: str = ""
    text: str = ""
    peers: tuple[str, ...] = ()  # IP addresses; with none, only this PC


class LineService(Service):
    @property
    def settings(self) -> LinkSettings:
        """As they were last remembered. That turns nothing on."""
        return TypeAdapter(LinkSettings).validate_python(self._catalog.line.settings("link"))

    def require_may_listen(self, settings: LinkSettings) -> None:
        """An operator may turn the link on, but only as it has been remembered."""
        if settings != (old := self.settings):
            self._session.require("Turned the link on at other addresses", Role.TECHNICIAN, *compared(old, settings))

    def remember(self, settings: LinkSettings) -> None:
        if settings != (old := self.settings):
            with self._change("Set the link's addresses", *compared(old, settings)) as workspace:
                workspace.line.keep("link", asdict(settings))

    def signal_names(self, direction: Direction) -> dict[int, str]:
        """Of the present arm's cell, by their numbers."""
        return TypeAdapter(dict[int, str]).validate_python(self._catalog.line.settings(self._signals(direction)))

    def name_signal(self, direction: Direction, number: int, name: str) -> None:
        """An empty name takes the old one away. Jobs keep a signal's number, so none of them changes."""
        names, name = self.signal_names(direction), name.strip() and tidy(name)
        if name != (old := names.get(number, "")):
            with self._change(f"Named {direction} {number}", old, name) as workspace:
                kept = {str(line): text for line, text in (names | {number: name}).items() if text}
                workspace.line.keep(self._signals(direction), kept)

    def robot_camera(self) -> RobotCamera:
        """A new one, for one robot's own program."""
        from app.services.robot_camera import RobotCamera

        return RobotCamera(self._session)

    def hand_over(self) -> None:
        """From now on only the line may move the arm, which must be idle."""
        with self._change("Gave control to the line", role=Role.OPERATOR):
            self._session.station.hand_to_line()

    def take_back(self) -> None:
        """The arm must be idle, or nothing would watch over the line's cycle. A stop at the station also takes it."""
        if (station := self._session.station).control.line:
            with self._change("Took control from the line", role=Role.OPERATOR):
                station.take_from_line()

    def _signals(self, direction: Direction) -> str:
        return f"{direction}s of {self._session.station.setup.cell.arm}"
