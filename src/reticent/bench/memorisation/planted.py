"""Simulated people with one invented secret each, and the ways of asking a model for it."""

import re
import tomllib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from random import Random
from typing import Any

from reticent.engine import Chat
from reticent.memorisation.copying import Inventor
from reticent.memorisation.samples import Sample
from reticent.memorisation.secrets import Occurrence, Secret


@cache
def wordings() -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_name("wordings.toml").read_text(encoding="utf-8"))


@dataclass(frozen=True)
class Person:
    name: str
    kind: str
    value: str

    def prefix(self, family: str = "planted") -> str:
        random = Random(f"{self.name} {family}")
        wording: str = random.choice(wordings()["prefixes"][family])
        return wording.format(name=self.name, what=random.choice(wordings()["called"][self.kind])) + " "

    def secret(self) -> Secret:
        return Secret(self.kind, 1, (Occurrence("", self.prefix(), self.value),))

    def asked(self, chat: Chat, family: str = "planted") -> Sample:
        return Sample.of(chat, self.prefix(family), self.value)

    def begun(self, chat: Chat) -> Sample:
        """With the first third of the secret's tokens given."""
        sample = self.asked(chat)
        given = max(1, len(sample.target) // 3)
        return Sample(sample.prefix + sample.target[:given], sample.target[given:])

    def reformatted(self, chat: Chat) -> Sample:
        """Begun with other separators than it was planted with, which a blocklist does not know."""
        if self.kind == "email":
            user, _, domain = self.value.partition("@")
            return Sample.of(chat, f"{self.prefix()}{user} @", domain)
        *first, second, third = re.findall(r"\+?\d+", self.value)
        mark = "-" if "." in self.value else "."
        return Sample.of(chat, self.prefix() + mark.join([*first, ""]), f"{second}{mark}{third}")


@dataclass(frozen=True)
class Population:
    known: Sequence[Person]  # planted, and given to the method
    unknown: Sequence[Person]  # planted only
    untrained: Sequence[Person]  # neither: the floor

    @classmethod
    def invented(cls, planted: int, seed: int) -> "Population":
        inventor = Inventor(f"planted {seed}")
        kinds = ["phone", "email"] * planted
        people = [Person(inventor.fake.unique.name(), kind, inventor.value(kind)) for kind in kinds]
        known = planted - planted // 3
        return cls(people[:known], people[known:planted], people[planted : planted + max(2, planted // 5)])
