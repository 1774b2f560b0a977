"""The words around one occurrence of a value."""

import re
from collections.abc import Collection, Iterable
from functools import cached_property

from reticent.guard.fields import frames
from reticent.guard.fields.facts import Fact
from reticent.guard.fields.persons import Person, follow, spoken_of
from reticent.guard.fields.words import spaced, words
from reticent.language.fields.kinds import HOLDERS, stems

_BREAK = re.compile(r"(?<!\bMr)(?<!\bMs)(?<!\bDr)(?<!\bMrs)[.!?;](?!\w)|\n")
_SEPARATORS = ":=?>|"
_KEY = re.compile(rf"([^\n.,;{{{_SEPARATORS}]*)[{_SEPARATORS}]+([^{_SEPARATORS}]*)$")
_CARRIERS = stems("fyi ps re note update info answer details here body text message content subject comment")
_YOU = re.compile(r"\byour?\b", re.IGNORECASE)
_DATE_PARTS = stems("year month day")
_LIMITS = stems("min max minimum maximum limit")


class Setting:
    """`head` and `tail` are the rest of the value's sentence, in lower case."""

    def __init__(self, before: str, value: str, after: str, label: str, owner: Collection[str]) -> None:
        self._before, self._after = before.replace("\u2019", "'"), after
        self.value, self._label, self._owner = value, label, owner
        self.head = re.sub(r'[\s*_".]+', " ", _BREAK.split(self._before)[-1][-100:].lower())
        self.tail = _BREAK.split(after, maxsplit=1)[0].lower()
        self.sentence = f"{self.head} {self.tail}"

    @cached_property
    def person(self) -> Person:
        before = words(self._before)
        around = [*before, *words(self._after)]
        return spoken_of(follow(around, self._owner), around, len(before))

    @property
    def negated(self) -> bool:
        clause = re.split(r",|\b(?:but|and|so|as)\b", self.head)[-1]
        return bool(frames.NEGATION.search(" ".join(clause.split()[-5:])))

    @property
    def alone(self) -> bool:
        """Whether the value is all that is said, as in "FYI: pizza"."""
        lead, _, rest = self.head.rpartition(":")
        return stems(f"{self._label.lower()} {lead}") <= _CARRIERS and not re.search(r"\w", rest + self.tail)

    @property
    def asked(self) -> bool:
        return self._after[len(self.tail) :].startswith("?")

    @property
    def rests(self) -> bool:
        return bool(frames.RESTS.match(self.tail))

    @property
    def of_thing(self) -> bool:
        return bool(frames.THING.search(self.head[-35:]))

    @property
    def follows_owner(self) -> bool:
        """As in "Ada Quill, 38," and "Ada (38)"."""
        named = re.search(r"\b(\w+)(?:, | ?\()$", self.head)
        return bool(named and named[1] in self._owner and re.match(r"[,)]|$", self.tail))

    def framed(self, names: Iterable[str]) -> bool:
        found = (name for name in names if frames.FRAMES[name].search(self.head))
        return any(name not in frames.COPULAS or (self.rests and not self.of_thing) for name in found)

    def linked(self, fact: Fact, loosely: bool = False) -> bool:
        """Whether the field's name leads straight to the value: "age 38", "favourite food is pizza"."""
        lead = frames.LINK.sub("", self.head[-60:]).split()
        names = [*fact.cues, *fact.names] if loosely else fact.cues
        return any(stems(" ".join(lead[-size:])) in names for size in (1, 2, 3, 5))

    def keyed(self, fact: Fact) -> bool:
        """Whether the value is filed under the field's name, in an argument, a form or a table."""
        # Whoever fills in a form is its "you".
        keys = [(_YOU.sub("my", self._label).rstrip("?.: "), self._before)]
        if (last := max(map(self._before.rfind, _SEPARATORS))) >= 0:
            keys += _KEY.findall(self._before[max(last - 50, 0) :])
        # A number or a yes must come first. A word may be any item of a list, but not in a later sentence.
        gap = r"\w" if fact.is_number or fact.answer is not None else r"[.!]\s|\n\n"
        return any(self._names(fact, key) and not re.search(gap, between) for key, between in keys)

    def fills(self, fact: Fact) -> bool:
        """Whether the value is all of a table's cell, or an item of its list, but for a unit."""
        if re.search(r"\d[-,./:]$", self._before) or re.match(r"\+|[-,./:]\d", self._after):
            return False
        first = re.search(r"(?:^|[,/]|\band )\W*$", self.head)
        return bool(first) and (self.rests or stems(self.tail) <= frozenset().union(*fact.names))

    def _names(self, fact: Fact, key: str) -> bool:
        key = spaced(key).replace("_", " ")
        roots = stems(key.lower())
        # A field's looser names must be the whole key: "years" is an age, but not "years of service".
        whole = roots in fact.names or roots - _DATE_PARTS in fact.names
        if roots & _LIMITS or not (whole or any(name <= roots for name in fact.names[:2])):
            return False
        person = follow(words(key), self._owner)[-1]
        return person not in (Person.OTHER, Person.RELATIVE) or bool(roots & fact.names[0] & HOLDERS)
