"""The phases of an insertion, in a technician's words."""

from __future__ import annotations

from enum import StrEnum


class Phase(StrEnum):
    APPROACH = "Moving to the start"
    LOOK = "Rising to look for the socket"
    SERVO = "Aligning by camera"
    CONTACT = "Descending to contact"
    SPIRAL = "Spiral search"
    INSERT = "Inserting"
    CONFIRM = "Checking the seating"
    RELEASE = "Letting go"
    LEAVE = "Leaving the plug seated"
    SEATED = "Seated"
    RETREAT = "Backing away"
