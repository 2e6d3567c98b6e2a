"""PackML's states and commands, by their numbers. No conformance is claimed."""

from __future__ import annotations

from enum import IntEnum


class State(IntEnum):
    CLEARING = 1
    STOPPED = 2
    STARTING = 3
    IDLE = 4
    SUSPENDED = 5
    EXECUTE = 6
    STOPPING = 7
    ABORTING = 8
    ABORTED = 9
    HOLDING = 10
    HELD = 11
    UNHOLDING = 12
    RESETTING = 15
    COMPLETED = 17


class Command(IntEnum):
    RESET = 1
    START = 2
    STOP = 3
    HOLD = 4
    UNHOLD = 5
    ABORT = 8
    CLEAR = 9


STOPS = Command.STOP, Command.ABORT  # taken in every state, and from anyone
TAKEN_IN = {
    Command.RESET: (State.STOPPED, State.COMPLETED),
    Command.START: (State.IDLE,),
    Command.HOLD: (State.EXECUTE,),
    Command.UNHOLD: (State.HELD,),
    Command.CLEAR: (State.ABORTED,),
}
IN_CYCLE = State.STARTING, State.SUSPENDED, State.EXECUTE, State.HOLDING, State.HELD, State.UNHOLDING
