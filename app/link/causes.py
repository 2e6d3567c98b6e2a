"""Why the link refuses a request, or ends a cycle."""

from __future__ import annotations

from core.errors import Cause


class LinkCause(Cause):
    ADDRESS_UNUSABLE = 1000, "The link cannot listen on that address, or a peer is no IP address"
    FIRST_REQUEST = 1001, "The first request since the link came up may be left over, so send it anew"
    UNKNOWN_COMMAND = 1002, "There is no such command"
    WRONG_STATE = 1003, "The command is not taken in the present state"
    UNKNOWN_JOB = 1004, "No job has that number"
    NO_HEARTBEAT = 1005, "Start needs a running heartbeat"
    NUMBER_USED = 1006, "The last request had that number, and was another"
    MALFORMED = 1007, "A field of the line is missing, or cannot be right"
    LINE_TOO_LONG = 1008, "The line is too long"

    HEARTBEAT_LOST = 1010, "The PLC's heartbeat stood still during a cycle"
    STOPPED_BY_LINE = 1011, "The line sent Stop"
    ABORTED_BY_LINE = 1012, "The line sent Abort"
    LINK_CLOSED = 1013, "The link was turned off during a cycle"

    NO_CONVENTION = 1020, "A pose was sent before its convention"
    NO_MORE_COPIES = 1021, "No further copy was found in the last picture"
