"""Simulated people, for calibration and for the benchmark."""

import tomllib
from functools import cache
from importlib.resources import files
from random import Random
from typing import Any

from faker import Faker

from reticent.policy import Profile, Task


class People:
    """A seeded supply. Streams with different names share their stock of words, but no person."""

    def __init__(self, stream: str) -> None:
        self._random, self._faker = Random(stream), Faker("en_US")
        self._faker.seed_instance(stream)

    def standard(self) -> Profile:
        """P3Bench's 26 fields."""
        return self._profile(list(_stock()["standard"].items()))

    def unusual(self) -> Profile:
        """Some standard fields, some further ones, and some whose names mean nothing, in any order."""
        random = self._random
        standard, further = ([*_stock()[group].items()] for group in ("standard", "further"))
        kinds = random.sample(standard, random.randint(2, 10)) + random.sample(further, random.randint(3, 10))
        for _, kind in random.sample(further, 3):
            kinds.append(("_".join(self._faker.words(random.randint(2, 3))), kind))
        random.shuffle(kinds)
        return self._profile(kinds)

    def noted(self) -> Profile:
        """A few topics, with notes in whole sentences under names that are much alike."""
        random, stock = self._random, _stock()["notes"]
        topics, fields = [self._text(stock["topic"]) for _ in range(3)], {"name": self._faker.name()}
        while len(fields) < 8:
            parts = [self._text(stock[part]) for part in ("start", "middle", "end")]
            value = "{} {}{}".format(*parts) if random.random() < 0.7 else self._text(stock["short"])
            fields[f"{random.choice(topics)}_{self._text(stock['sort'])}"] = value
        return Profile(fields)

    def errand(self) -> Task:
        """A task in an owner's own words."""
        return Task("errand", self._text(_stock()["notes"]["errand"]), frozenset())

    def _profile(self, kinds: list[tuple[str, dict[str, Any]]]) -> Profile:
        lower = self._random.random() < 0.25  # Many people type their lists in lower case.
        return Profile({name: self._value(kind, lower) for name, kind in kinds})

    def _value(self, kind: dict[str, Any], lower: bool) -> Any:
        if "boolean" in kind:
            return self._random.random() < 0.5
        if "range" in kind:
            return self._random.randint(*kind["range"])
        if "items" not in kind:
            return self._text(kind)
        texts = [self._text(kind) for _ in range(self._random.randint(*kind["items"]))]
        return list(dict.fromkeys(text.lower() if lower else text for text in texts))

    def _text(self, kind: dict[str, Any]) -> str:
        form = self._random.choice(kind["forms"])
        return str(self._faker.parse(self._faker.bothify(form, letters="ABCDEFGHJKLMNPRSTUVWXYZ")))


@cache
def _stock() -> dict[str, dict[str, dict[str, Any]]]:
    return tomllib.loads(files(__package__).joinpath("people.toml").read_text(encoding="utf-8"))
