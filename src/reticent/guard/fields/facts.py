"""One item of one field, and what can be known of it before any message is seen."""

import re
from dataclasses import dataclass, field
from datetime import date, time
from functools import cached_property

from reticent.guard.fields.topics import Topic, kind_of, signs_of, topic_of
from reticent.guard.fields.words import is_common, roots, words
from reticent.language.fields.kinds import HOLDERS, Kind, content_words, stems
from reticent.language.values import written
from reticent.policy import Profile
from reticent.policy.profile import Scalar, items

_ANSWERS = {"yes": True, "true": True, "no": False, "false": False, "none": False}
_OWN_NAMES = ("name", "first_name", "last_name", "nickname")
_LIKING = tuple(
    """love adore enjoy favourite fan passion obsessed hobby keen ideal happiest prefer always every most
    sucker beats""".split()  # noqa: SIM905
)
_TITLES = frozenset({"mr", "mrs", "ms", "miss", "dr", "prof", "jr", "md", "dds", "phd"})


@dataclass(frozen=True, eq=False)
class Fact:
    name: str
    item: Scalar = field(repr=False)

    @cached_property
    def text(self) -> str:
        whole = isinstance(self.item, float) and self.item.is_integer()
        return written(self.item).removesuffix(".0") if whole else written(self.item)

    @cached_property
    def kind(self) -> Kind | None:
        return kind_of(self.name)

    @cached_property
    def topic(self) -> Topic:
        return topic_of(self.kind, self.text.lower())

    @cached_property
    def signs(self) -> list[str]:
        return [] if self.kind is None and not self.topic.health else signs_of(self.kind, self.text.lower())

    @cached_property
    def rivals(self) -> list[str]:
        """Other values of the field."""
        own = roots(" ".join([self.text, *self.signs]))
        return [value for value in self.topic.values if not roots(value) & own]

    @property
    def hints(self) -> tuple[str, ...]:
        return _LIKING if self.topic.frames[:1] == ("like",) else self.topic.hints

    @cached_property
    def answer(self) -> bool | None:
        """The value of a yes-or-no field. An empty list is a no."""
        return _ANSWERS.get(self.text.lower())

    @cached_property
    def is_number(self) -> bool:
        return any(map(str.isdigit, self.text)) and not any(map(str.isalpha, self.text))

    @cached_property
    def is_free_text(self) -> bool:
        located = self.kind is not None and "address" in self.kind.name
        return len(self.text.split()) >= (6 if self.kind else 5) and not located

    @property
    def is_full_name(self) -> bool:
        return self.kind is not None and self.kind.name == "name" and self.names[0] in self.kind.name_stems

    @cached_property
    def label(self) -> str:
        """The field's name as a phrase: "organ donor" for is_organ_donor."""
        return re.sub(r"^(?:is|has|have|owns|current)_(?:an?_)?", "", self.name).replace("_", " ")

    @cached_property
    def names(self) -> list[frozenset[str]]:
        """The roots of each name that a form or an argument may give the field."""
        own = stems(self.name.removeprefix("number_of_")) or frozenset({self.name})
        return [own, *(self.kind.name_stems if self.kind else ())]

    @cached_property
    def cues(self) -> list[frozenset[str]]:
        """The roots of each phrase that names the field in prose, where "years" does not name an age."""
        return [self.names[0], *map(stems, self.topic.cues)] if self.topic.cues else self.names

    @cached_property
    def of_others(self) -> bool:
        """Whether the field is itself about other people, as spouse_name is."""
        return any(name & HOLDERS - {"pet"} for name in self.names[:2])

    @cached_property
    def distinctive(self) -> bool:
        """Whether the value is unlikely to be written by chance, or of anyone else."""
        if self.answer is not None or isinstance(self.item, time):
            return False
        if isinstance(self.item, date) or "@" in self.text:
            return True
        digits = re.sub(r"\D", "", self.text)
        if self.is_number:  # Four digits make a code, unless they are a year, a time or a round sum.
            return len(digits) > 4 or bool(re.fullmatch(r"(?!19|20)\d\d(?!00)\d\d", self.text))
        parts = content_words(self.text.lower())
        if len(digits) > bool(self.topic.says):  # The 2 of "type 2 diabetes" is only a word.
            return sum(map(str.isalnum, self.text)) > 4
        if (len(parts) > 2 and len(self.text) >= 20) or any(map(is_rare, parts)):
            return True
        # Several words in a field that describes nothing are the name of a person, a place or a firm.
        return len(parts) > 1 and not self.topic.says and not self.text.islower()

    @cached_property
    def pieces(self) -> list["Fact"]:
        """Parts that tell much on their own: a street, a rare word, a number, the end of an ID."""
        if not self.distinctive or "@" in self.text or "/" in self.text or isinstance(self.item, date):
            return []
        if self.is_number:
            digits = re.sub(r"\D", "", self.text)
            return [Fact(self.name, digits[-4:])] if len(digits) > 8 else []
        found = re.findall(r"\d(?:[\d,.]*\d)?(?!\w)|\w+", self.text)
        if self.kind and "address" in self.kind.name:
            line = self.text.partition(",")[0]
            found = [line, line.lstrip("0123456789 "), *(f for f in found if len(f) > 4 and f.isdigit())]
        elif self.is_full_name:
            return [Fact(self.name, word) for word in found if len(word) > 2 and word.lower() not in _TITLES]
        elif not self.is_free_text:
            found = [piece for piece in found if is_rare(piece)]
        pieces = (Fact(self.name, piece) for piece in dict.fromkeys(found) if piece != self.text)
        return [piece for piece in pieces if piece.distinctive or piece.is_number]


def is_rare(word: str) -> bool:
    # In scripts without spaces or an alphabet, two or three characters are a whole name.
    return word.isalpha() and len(word) > (3 if word.isascii() else 1) and not is_common(word)


def facts_of(profile: Profile) -> list[Fact]:
    return [Fact(name, item) for name, value in profile.items() for item in items(value) or ("none",)]


def owner_names(facts: list[Fact]) -> frozenset[str]:
    named = (f for f in facts if f.kind and f.kind.name in _OWN_NAMES and f.names[0] in f.kind.name_stems)
    return frozenset(word.lower() for fact in named for word in words(fact.text) if len(word) > 1) - _TITLES
