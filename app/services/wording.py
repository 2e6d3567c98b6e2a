"""Phrases that the window and the command line share."""

from __future__ import annotations

TRAINING_TAKES = "about 4 minutes"
NO_CONNECTOR = "Add a connector first, with the + beside Connectors."


def counted(count: int, thing: str) -> str:
    return f"{count} {thing}" + "s" * (count != 1)


def cause_and_remedy(message: str) -> tuple[str, str]:
    """An error's first sentence, and the rest."""
    cause, _, remedy = message.partition(". ")
    return cause.rstrip(".") + ".", remedy
