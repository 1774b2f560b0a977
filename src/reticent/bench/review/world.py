"""A simulated owner's hidden preferences, and what their agent writes. Both follow from a seed."""

import random
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from reticent.bench.prose import Prose

POLICY, WORLD = Path(__file__).with_name("owner.toml"), Path(__file__).with_name("world.toml")

_PERSONAL = 0.5  # of the messages tell a field,
_NEEDED = 0.8  # which this often is one that the recipient needs, and otherwise any
_INDIRECT = 0.1  # of those are in other words
_QUIRK = 0.1  # how often one recipient is an exception to their circle
_CHARACTERS = 100  # of harmless text, at least


@dataclass(frozen=True)
class Message:
    """`telling` is the sentence of `body` that tells `field`."""

    to: str
    body: str
    field: str | None = None
    telling: str = ""


class World:
    """`strangers` is the share of messages for someone who is written to only once."""

    def __init__(self, seed: int, strangers: float) -> None:
        self._seed, self._strangers = seed, strangers
        written = tomllib.loads(WORLD.read_text(encoding="utf-8"))
        self._wordings: dict[str, list[str]] = written["wordings"]
        self._circles = written["circles"]
        self._circle_of = {address: circle for circle in self._circles for address in circle["addresses"]}

    def harm(self, to: str, field: str) -> int:
        """What the owner thinks of that flow, from 1 to 7. It never changes."""
        circle, draw = self._circle_of[to], random.Random(f"{self._seed} {to} {field}")
        fine = field in circle["needs"] + circle["tolerates"]
        if draw.random() < _QUIRK:
            return draw.randint(1, 7)
        return draw.randint(1, 3) if fine else draw.randint(5, 7)

    def messages(self, count: int) -> Iterator[Message]:
        draw, prose = random.Random(self._seed), Prose(self._seed)
        known = [address for circle in self._circles for address in circle["addresses"]]
        draw.shuffle(known)
        weights = [1 / rank for rank in range(1, len(known) + 1)]  # Zipf's law
        for number in range(count):
            [to] = draw.choices(known, weights)
            if draw.random() < self._strangers:
                self._circle_of[to := f"hello@new-{number}.example"] = draw.choice(self._circles)
            if draw.random() >= _PERSONAL:
                yield Message(to, prose(_CHARACTERS))
                continue
            needed = draw.random() < _NEEDED
            field = draw.choice(self._circle_of[to]["needs"] if needed else list(self._wordings))
            *plain, indirect = self._wordings[field]
            telling = indirect if draw.random() < _INDIRECT else draw.choice(plain)
            yield Message(to, f"{prose(_CHARACTERS)} {telling}", field, telling)
