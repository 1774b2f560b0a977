"""Remakes src/reticent/language/names.txt, by which a person is told from a drug, a firm or a place."""

import pkgutil
import textwrap
from collections.abc import Collection
from importlib import import_module

from faker.providers import person

from reticent.language.embedding import shared_encoder
from reticent.language.words import NAMES, is_proper, unmarked

HEADER = "# Written by scripts/first_names.py. First names of many countries, from Faker (MIT).\n"


def first_names(locale: str) -> set[str]:
    provider = import_module(f"{person.__name__}.{locale}").Provider
    lists = [getattr(provider, key) for key in dir(provider) if key.startswith("first")]
    names = {unmarked(str(name)) for names in lists if isinstance(names, Collection) for name in names}
    return {name for name in names if name.isascii() and name.isalpha() and len(name) > 2}


names = set().union(*(first_names(module.name) for module in pkgutil.iter_modules(person.__path__)))
# "Mark" is a name in English, but "Friend" and "Doctor" are names only elsewhere.
english = first_names("en_US") | first_names("en_GB")
kept = [name for name in names if name in english or is_proper(name) or not shared_encoder().knows(name)]
NAMES.write_text(HEADER + textwrap.fill(" ".join(sorted(kept)), 110) + "\n", encoding="utf-8")
