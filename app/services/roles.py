"""The three roles, and a login to one of them."""

from __future__ import annotations

from dataclasses import dataclass, field
from enum import StrEnum
from time import monotonic

NOBODY, THE_LINE = "operator", "the line"  # who acts with no login, in a workspace that has users


class Role(StrEnum):
    """Each may do all that those before it may."""

    OPERATOR = "operator"
    TECHNICIAN = "technician"
    ADMINISTRATOR = "administrator"

    def covers(self, other: Role) -> bool:
        return list(Role).index(self) >= list(Role).index(other)

    @classmethod
    def _missing_(cls, value: object) -> Role:
        """One from an edited catalog has no rights."""
        return cls.OPERATOR


@dataclass(eq=False)
class Login:
    name: str
    role: Role
    max_idle_s: float  # infinite for one that does not lapse
    active_at: float = field(default_factory=lambda: monotonic())

    @property
    def lapsed(self) -> bool:
        return self.role is not Role.OPERATOR and monotonic() - self.active_at > self.max_idle_s

    def renew(self) -> None:
        if not self.lapsed:
            self.active_at = monotonic()
