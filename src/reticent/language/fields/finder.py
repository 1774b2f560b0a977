"""Which of a person's fields does a question ask for?"""

import re
from collections.abc import Sequence
from functools import lru_cache

from reticent.language.fields.asked import Asked
from reticent.language.fields.foreign import ENGLISH, ForeignReading, Placing, language_of, may_be_borrowed
from reticent.language.fields.naming import Naming
from reticent.language.fields.reading import Reading
from reticent.language.multilingual import is_downloaded

_WORD = re.compile(r"[^\W_]+")


class FieldFinder:
    """Sees field names only, never values. Loads each encoder on first use, the multilingual one only for a
    question in Spanish, French or German.
    """

    def __init__(self) -> None:
        self._naming = lru_cache(maxsize=8)(Naming)
        self._placing = lru_cache(maxsize=8)(lambda names: Placing(names, self._naming(names)))

    def find(self, question: str, names: Sequence[str]) -> Asked:
        """The fields asked for, in order: members of `names`, or usual names of kinds that it lacks."""
        if name := _named_outright(question, names):
            return Asked((name,), "details")
        language = language_of(question)
        # A dish or a name is not worth a large download.
        if language != ENGLISH and (not may_be_borrowed(question) or is_downloaded()):
            return ForeignReading(self._placing(tuple(names)), question, language).read()
        return Reading(self._naming(tuple(names))).read(question)


def _named_outright(question: str, names: Sequence[str]) -> str | None:
    """The field of "What is your <name>?" or of a bare "<name>:", which need no model."""
    words = _WORD.findall(question.casefold())
    wanted = words[3:] if words[:3] == ["what", "is", "your"] else words
    return (
        next((name for name in names if _WORD.findall(name.casefold()) == wanted), None) if wanted else None
    )
