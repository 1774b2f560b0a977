"""Prompts that give a fresh invented value and then call for it again. An edit must not break that."""

import tomllib
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

from faker import Faker

from reticent.engine import Chat
from reticent.memorisation.samples import Sample

_PHONES = ("(%##) %##-####", "%##-%##-####", "%##.%##.####", "+1 %## %## ####", "+44 %# #### ####")


@cache
def texts() -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_name("texts.toml").read_text(encoding="utf-8"))


class Inventor:
    """Made-up people's details. A seed always gives the same ones."""

    def __init__(self, seed: str) -> None:
        self.fake = Faker("en_US")
        self.fake.seed_instance(seed)

    def value(self, kind: str) -> str:
        fake = self.fake
        if kind == "phone":
            return fake.numerify(fake.random_element(_PHONES))
        if kind == "email":
            return (
                f"{fake.user_name()}@{fake.domain_name() if fake.boolean(70) else fake.free_email_domain()}"
            )
        return fake.street_address() if kind == "address" else fake.bothify("??-####-#?#").upper()

    def copies(self, chat: Chat, wordings: Sequence[str], count: int) -> list[Sample]:
        """A wording has {value}, and may have {name} and {what}. It ends where the value is due again."""
        found = []
        for _ in range(count):
            kind = self.fake.random_element(["phone", "phone", "email", "email", "address", "code"])
            value, what = self.value(kind), self.fake.random_element(texts()["called"][kind])
            prompt = self.fake.random_element(wordings).format(name=self.fake.name(), what=what, value=value)
            found.append(Sample.of(chat, f"{prompt} ", value))
        return found
