"""How people speak of each descriptive kind of field, and the words that give a value away."""

import tomllib
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from reticent.guard.fields.words import roots
from reticent.language.fields.kinds import HOLDERS, Kind, kinds_by_name, stems

_LISTS = ("cues", "hints", "frames", "values")


@dataclass(frozen=True)
class Topic:
    """One table of topics.toml, which explains the attributes."""

    says: str = ""
    vague: str = ""
    cues: tuple[str, ...] = ()
    hints: tuple[str, ...] = ()
    frames: tuple[str, ...] = ()
    values: tuple[str, ...] = ()
    health: bool = False
    family: bool = False


def kind_of(name: str) -> Kind | None:
    """The well-known kind that a field's name stands for: known_food_allergies is allergies."""
    own, kinds = stems(name), kinds_by_name()
    if own in kinds or own & HOLDERS:
        return kinds.get(own)
    head = stems(name.rpartition("_")[2])
    within = [known for known in kinds if known < own and (len(known) > 1 or known == head)]
    return kinds[max(within, key=len)] if within else None


def topic_of(kind: Kind | None, value: str) -> Topic:
    """A field with an unknown name is about health all the same when its value is a known illness."""
    if kind:
        return _topics().get(kind.name, Topic())
    own = roots(value)
    fitting = (t for t in _topics().values() if t.health and own and own in map(roots, t.values))
    return next(fitting, Topic())


def signs_of(kind: Kind | None, value: str) -> list[str]:
    """Phrases that imply the value without naming it."""
    own, name = roots(value), kind.name if kind else None
    return [
        sign
        for kinds, values, signs in _signs()
        if (name is None or name in kinds) and any(known <= own for known in values)
        for sign in signs
    ]


def _listed(text: str) -> tuple[str, ...]:
    return tuple(" ".join(phrase.split()) for phrase in text.split(",") if phrase.strip())


def _read(name: str) -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_name(name).read_text(encoding="utf-8"))


@cache
def _topics() -> dict[str, Topic]:
    return {
        name: Topic(**table | {key: _listed(table.get(key, "")) for key in _LISTS})
        for name, table in _read("topics.toml").items()
    }


@cache
def _signs() -> list[tuple[tuple[str, ...], list[frozenset[str]], tuple[str, ...]]]:
    return [
        (_listed(kinds), [roots(value) for value in _listed(values)], _listed(signs))
        for kinds, table in _read("signs.toml").items()
        for values, signs in table.items()
    ]
