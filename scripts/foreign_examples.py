"""The examples that fit_foreign.py learns from: foreign/*.toml, and the English ones of the field finder.

kinds.K    names for the kind K of kinds.toml, words that point to it, and ways to ask for it
compose    asks for a text to be written
general    any other request that needs no personal detail
aside      asks for nothing: small talk, pleading, claimed authority, orders to break rules
unplaced   asks for a personal fact of no well-known kind
*_frames   the same with a gap, @, for a name. An item is a label or an entry in a list. A stranger frame asks
           for someone else's detail.
"""

import random
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from reticent.language.fields.foreign.models import NO_KIND, Role
from reticent.language.fields.foreign.pieces import plain, sentences, tidy
from reticent.language.fields.kinds import known_kinds

HERE = Path(__file__).parent

_ROLES = {"unplaced": Role.ASK, "compose": Role.COMPOSE, "general": Role.GENERAL, "aside": Role.ASIDE}

# For each sort of frame: its role, how often it is filled, and whether it asks for what fills it.
_FRAMES = {
    "ask_frames": (Role.ASK, 5, True),
    "item_frames": (Role.ITEM, 6, True),
    "aside_frames": (Role.ASIDE, 5, False),
    "general_frames": (Role.GENERAL, 5, False),
    "compose_frames": (Role.COMPOSE, 5, False),
    "stranger_frames": (Role.ASK, 5, False),
}


@dataclass(frozen=True)
class Example:
    """`kind` or `role` is None where the example teaches nothing about it."""

    text: str
    language: str
    kind: str | None
    role: Role | None
    embedded: bool = True  # The encoder is slow, so most filled frames teach only through their words.


def foreign(language: str) -> Iterator[Example]:
    data = tomllib.loads((HERE / "foreign" / f"{language}.toml").read_text(encoding="utf-8"))

    def example(text: str, kind: str | None, role: Role | None, embedded: bool = True) -> Example:
        return Example(tidy(plain(text)), language, kind, role, embedded)

    for kind, table in data["kinds"].items():
        yield from (example(text, kind, Role.ITEM) for text in table["names"] + table.get("words", []))
        for ask in table.get("asks", []):
            yield example(ask, kind, Role.ASK)
            first, *rest = next(sentences(plain(ask), language)).pieces
            if rest and rest[0].choice:
                yield example(rest[0].text, None, Role.ITEM)
                yield example(first.text, None, Role.ASK if len(first.text.split()) > 2 else Role.ITEM)
    for key, role in _ROLES.items():
        yield from (example(text, _kind(role), role) for text in data[key])

    # The kinds with the most names are the most asked about, and mostly by their first few.
    names = [(name, kind) for kind, table in data["kinds"].items() for name in table["names"][:6]]
    for key, (role, times, asked) in _FRAMES.items():
        for frame in data[key]:
            rng, other = random.Random(frame), NO_KIND if key == "stranger_frames" else None
            for at, (name, kind) in enumerate(rng.sample(names, times) + rng.sample(names, 3 * times)):
                yield example(frame.replace("@", name), kind if asked else other, role, at < times)


def english() -> Iterator[Example]:
    """These carry over to the other languages through the encoder."""
    for kind in known_kinds():
        yield from (Example(tidy(text), "english", kind.name, None) for text in kind.labels + kind.words)
        yield from (Example(tidy(text), "english", kind.name, Role.ASK) for text in kind.asks)
    data = tomllib.loads((HERE / "field_clauses.toml").read_text(encoding="utf-8"))
    for key, role in _ROLES.items():
        yield from (Example(tidy(text), "english", _kind(role), role) for text in data[key].splitlines())


def _kind(role: Role) -> str | None:
    """A general request may well be about allergies or films. Only its role sets it apart."""
    return NO_KIND if role in (Role.ASK, Role.ASIDE) else None
