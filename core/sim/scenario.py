"""What a person would do to a simulated cell by hand. Set it from any thread; it shows from the next tick."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from core.geometry import Pose
from core.sim.spec import CellSpec


@dataclass(eq=False)
class Scenario:
    """One for every cell. What a cell has nothing for, it ignores."""

    spec: CellSpec
    mishaps: Mapping[str, str]  # the titles of those that this cell can have, by their fields
    start: Pose  # base_from_tool, as the cell is reset

    parts: str = ""  # on the board: one of its samples or arrangements
    moving: bool = False  # they slide and rotate; once stopped, they stay where they are
    moved_s: float = 0.0
    covered: bool = False  # a glove reaches in over the board
    turned_over: bool = False
    presenting: bool = False  # a board that lies nowhere is held before the camera, in one attitude after another
    carries_board: bool = False  # on a paddle beside the tool, over a table that is drawn as cleared for it

    layout: Mapping[str, tuple[float, float, float]] = field(default_factory=dict)  # x, y and yaw of a table's parts

    connector: str = ""  # the socket on the fixture, and the plug in the fingers
    base_from_socket: Pose = field(default_factory=Pose.identity)
    neighbour: tuple[float, float] | None = None  # x and y of an identical socket, in that one's frame
    mating_force: float | None = None  # the usual peak for this batch; by default the middle of its kind's range

    lens_covered: bool = False
    socket_missing: bool = False
    socket_blocked: bool = False  # by a chip that keeps the plug 2 mm from home
    socket_occupied: bool = False  # by another plug
    wrong_plug: bool = False
    plug_reversed: bool = False
    weak_grip: bool = False
    latch_broken: bool = False
    part_missing: bool = False
    leaking: bool = False  # the suction fails, and whatever it holds falls

    # Each of these is done once, and is then cleared.
    reload: bool = False  # take the finished work away, and put in a new plug or new parts
    drop_plug: bool = False
    stand_plug: Pose | None = None  # base_from_plug: open the fingers, and leave the plug standing there
    protective_stop: bool = False
    guide_plug: bool = False  # lead the arm by hand until the plug is seated, and let go
    free_plug: bool = False  # press its latch, lift the arm by hand, and let go

    in_run: bool = field(default=False, init=False)
    _clock_s: float = field(default=0.0, init=False)
    _pending: list[tuple[float, Callable[[], object]]] = field(default_factory=list, init=False)

    def __post_init__(self) -> None:
        self.parts = self.parts or self.spec.board.samples[0]

    @property
    def reloading(self) -> bool:
        return self.reload or self.stand_plug is not None or bool(self._pending)

    def after(self, seconds: float, action: Callable[[], object]) -> None:
        """A step of reloading, by the cell's clock and on its thread."""
        self._pending.append((self._clock_s + seconds, action))

    def advance(self, seconds: float) -> None:
        self._clock_s += seconds
        while self._pending and self._pending[0][0] <= self._clock_s:
            self._pending[0][1]()  # before it leaves the list, so that `reloading` has no gap
            del self._pending[0]

    def ask_to_free_plug(self) -> None:
        self.free_plug = True

    def centre_parts(self) -> None:
        self.moving, self.moved_s = False, 0.0

    def begin_run(self) -> None:
        """The board is taken out of the camera's way, and stays out of it until `in_run` is cleared."""
        self.in_run, self.presenting, self.carries_board = True, False, False

    def present(self, sample: str, *, turned_over: bool) -> None:
        """Lay a part on the board, for teaching."""
        if not self.in_run:
            self.parts, self.covered, self.turned_over, self.presenting = sample, False, turned_over, True
            self.centre_parts()

    def end_presenting(self) -> None:
        if not self.in_run:
            self.turned_over = self.presenting = False
