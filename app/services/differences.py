"""What differs between two values, in words, for the audit trail and for comparing a job's revisions."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import fields, is_dataclass
from typing import NamedTuple
from zlib import crc32

import numpy as np
from pydantic import BaseModel

from core.geometry import Pose
from core.jobs import Step, walk

MAX_NUMBERS = 32  # a longer array is told by its checksum
ABSENT = "none"


class Difference(NamedTuple):
    where: str
    old: str
    new: str


def differences(old: object, new: object) -> list[Difference]:
    before, after = dict(_leaves(old, "")), dict(_leaves(new, ""))
    pairs = (Difference(where, before.get(where, ABSENT), after.get(where, ABSENT)) for where in before | after)
    return [pair for pair in pairs if pair.old != pair.new]


def step_differences(old: Sequence[Step], new: Sequence[Step]) -> list[Difference]:
    """Steps are matched by their ids, so that adding one does not make all that follow it differ."""
    before, after = ({step.id: (n, step) for n, step in enumerate(walk(steps), 1)} for steps in (old, new))
    kept_before, kept_after = [key for key in before if key in after], [key for key in after if key in before]
    found = [
        Difference(f"Step {number}, {step.title}", _settings_of(step), "removed")
        for key, (number, step) in before.items()
        if key not in after
    ]
    for key, (number, step) in after.items():
        name = f"Step {number}, {step.title}"
        if key not in before:
            found.append(Difference(name, ABSENT, _settings_of(step)))
            continue
        if kept_before.index(key) != kept_after.index(key):
            found.append(Difference(f"{name}, place", f"step {before[key][0]}", f"step {number}"))
        found += [one._replace(where=f"{name}, {one.where}") for one in differences(before[key][1], step)]
    return found


def in_two_texts(found: Sequence[Difference]) -> tuple[str, str]:
    """The old and the new, with a line for each difference."""
    return (
        "\n".join(f"{one.where}: {one.old}" for one in found),
        "\n".join(f"{one.where}: {one.new}" for one in found),
    )


def compared(old: object, new: object) -> tuple[str, str]:
    return in_two_texts(differences(old, new))


def _settings_of(step: Step) -> str:
    return "; ".join(f"{where} {value}" for where, value in _leaves(step, "") if value != ABSENT) or "no settings"


def _leaves(value: object, where: str, unit: str = "") -> Iterator[tuple[str, str]]:
    if not (members := _members(value)):
        yield where, _in_words(value, unit)
    for name, member, its_unit in members:
        yield from _leaves(member, f"{where}, {name}" if where else name, its_unit)


def _members(value: object) -> list[tuple[str, object, str]]:
    """Each with its name, as its form has it, and its unit. A value that is told as a whole has none."""
    if isinstance(value, BaseModel):
        hidden = ("id", "kind") if isinstance(value, Step) else ()
        return [
            (field.title or _spaced(name), getattr(value, name), _unit_of(field.json_schema_extra))
            for name, field in type(value).model_fields.items()
            if name not in hidden and not field.exclude
        ]
    if is_dataclass(value) and not isinstance(value, Pose):
        return [(_spaced(field.name), getattr(value, field.name), "") for field in fields(value)]
    if isinstance(value, Mapping):
        return [(str(key), member, "") for key, member in value.items()]
    if isinstance(value, tuple | list) and any(map(_is_record, value)):
        return [(str(number), member, "") for number, member in enumerate(value, 1)]
    return []


def _is_record(value: object) -> bool:
    """Nested steps are compared on their own."""
    return (is_dataclass(value) or isinstance(value, BaseModel | Mapping)) and not isinstance(value, Step)


def _in_words(value: object, unit: str = "") -> str:
    match value:
        case None:
            return ABSENT
        case bool():
            return "yes" if value else "no"
        case float() | int():
            return f"{round(value * (1000 if unit == 'mm' else 1), 12):z.7g} {unit}".strip()
        case Step():
            return value.title
        case Pose():
            place, turn = (1000 * value.translation).round(3), np.degrees(value.rotvec).round(3)
            return f"{_in_words(place)} mm, rotation vector {_in_words(turn)} degrees"
        case tuple() | list() | np.ndarray() | Mapping():
            told = ", ".join(_in_words(each, unit) for each in value)
            if (count := told.count(",") + 1) > MAX_NUMBERS:
                return f"{count} values, checksum {crc32(told.encode()):08x}"
            return f"({told})" if told else ABSENT
    return str(value) or ABSENT


def _unit_of(extra: object) -> str:
    return str(extra.get("unit", "")) if isinstance(extra, dict) else ""


def _spaced(name: str) -> str:
    return name.replace("_", " ")
