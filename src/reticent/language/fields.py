"""Which of a person's fields does a question ask for?

The question is cut into clauses. Each clause gets a role, so that small talk and pleading add no field, and
each one that asks for a detail is matched against the person's fields and the well-known kinds.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache, lru_cache
from itertools import pairwise
from typing import Literal

from reticent.language import clauses
from reticent.language.clauses import Clause
from reticent.language.embedding import shared_encoder
from reticent.language.kinds import HOLDERS, Kind, stems
from reticent.language.matching import fitted
from reticent.language.naming import Naming
from reticent.language.roles import Role, role_chances

_LIKELY = 0.3  # The chance above which a clause counts as asking for a kind.
_SURE = 0.6  # The chance above which a match settles a doubtful role.
_POSSIBLE = 0.2  # The chance of a role below which no match can bring it back.


@dataclass(frozen=True)
class Asked:
    """What a question asks for.

    `details` with no fields is a personal fact that could not be placed. `writing` is any ordinary request;
    its fields are the details that the text is to include.
    """

    fields: tuple[str, ...]
    kind: Literal["details", "writing"]


class FieldFinder:
    """Sees field names only, never values. Loads the encoder on first use."""

    def __init__(self) -> None:
        self._naming = lru_cache(maxsize=8)(Naming)

    def find(self, question: str, names: Sequence[str]) -> Asked:
        """The fields asked for, in order: members of `names`, or usual names of kinds that it lacks."""
        if name := _named_outright(question, names):
            return Asked((name,), "details")
        return _Reading(self._naming(tuple(names))).read(question)


def _named_outright(question: str, names: Sequence[str]) -> str | None:
    words = re.findall(r"[^\W_]+", question.casefold())
    wanted = words[3:] if words[:3] == ["what", "is", "your"] else words
    return next((name for name in names if re.findall(r"[^\W_]+", name.casefold()) == wanted), None)


@dataclass
class _Phrase:
    """A clause, and the list items that follow it."""

    role: Role
    text: str
    items: list[Clause] = field(default_factory=list)


@dataclass(frozen=True)
class _Match:
    chance: float
    kind: Kind
    text: str


class _Reading:
    """The work on one question."""

    def __init__(self, naming: Naming) -> None:
        self._naming = naming
        self._embed = cache(lambda text: shared_encoder().embed([text])[0])
        self._match = cache(self._best_match)

    def read(self, question: str) -> Asked:
        phrases = self._phrases(question)
        roles = {phrase.role for phrase in phrases}
        writing = Role.COMPOSE in roles
        found: list[str] = []
        for phrase in phrases:
            included = clauses.inclusions(phrase.text) if Role.COMPOSE in roles else []
            if included and phrase.role is not Role.ASIDE:
                found += [name for text in included[:-1] for name in self._fields(text, [])]
                found += self._fields(included[-1], phrase.items)
            elif phrase.role in (Role.ASK, Role.ITEM):
                fields = self._fields(phrase.text, phrase.items)
                found += fields
                writing &= not fields or phrase.role is Role.ITEM
        if not found and not writing:
            for before, phrase in pairwise(phrases):
                if before.role is Role.ASIDE and phrase.role is Role.REFER:
                    found += self._fields(before.text, before.items)

        # A stray noun ("Paris, France") does not turn an ordinary request into a personal question.
        personal = found or Role.ASK in roles or (Role.ITEM in roles and Role.GENERAL not in roles)
        return Asked(tuple(dict.fromkeys(found)), "details" if personal and not writing else "writing")

    def _phrases(self, question: str) -> list[_Phrase]:
        text = clauses.respell(clauses.plain(question), self._naming.words, self._naming.is_word)
        phrases: list[_Phrase] = []
        for clause in clauses.split(text, self._naming.labels):
            role = self._role(clause.text)
            if role is Role.ITEM and clause.continues:
                phrases[-1].items.append(clause)
            else:
                phrases.append(_Phrase(role, clause.text))
        return [part for phrase in phrases for part in _detach_request(phrase)]

    def _role(self, text: str) -> Role:
        if re.sub(r"^(?:your|any) | please$", "", text) in self._naming.labels:
            return Role.ITEM
        chances = role_chances(text, self._embed(text))
        role = Role(int(chances.argmax()))
        asking = Role.ASK if chances[Role.ASK] > chances[Role.ITEM] else Role.ITEM
        if role is Role.GENERAL and chances[asking] > _POSSIBLE and self._chance(text) > _SURE:
            return asking
        if role is Role.ASK and chances[Role.GENERAL] > _POSSIBLE and "you" not in text:
            return role if self._chance(text) > _SURE else Role.GENERAL
        return role

    def _fields(self, text: str, items: list[Clause]) -> list[str]:
        return [
            name
            for match in self._matches(clauses.second_person(text), items)
            if match.chance > _LIKELY
            for name in self._naming.fields(match.kind, match.text, self._embed)
        ]

    def _matches(self, text: str, items: list[Clause]) -> list[_Match]:
        """An item that names a field is asked for too. Any other only colours the clause: "or a cat"."""
        possessive = re.search(r"\byour \w+'s ", text) if clauses.holders(text) & HOLDERS else None
        named, colour = [], []
        for item in (clauses.second_person(item.text) for item in items):
            match = self._match(possessive[0] + item if possessive and "your" not in item else item)
            if match and match.chance > _LIKELY and _names(item, match.kind):
                named.append(match)
            else:
                colour.append(item)

        first = self._match(text)
        fallbacks = [" or ".join([text, *colour])]
        if items:  # The noun may come last: "physical or mental health conditions".
            fallbacks.append(" ".join([text, *items[0].text.split()[1:]]))
        if clauses.owned(text) and not clauses.holders(text):
            fallbacks.append(f"what is your {clauses.owned(text)}")
        if not first or first.chance < _SURE:
            others = [match for match in map(self._match, fallbacks) if match and match.chance > _SURE]
            first = max(others, key=lambda match: match.chance, default=first)
        return [first, *named] if first else named

    def _chance(self, text: str) -> float:
        match = self._match(clauses.second_person(text))
        return match.chance if match else 0.0

    def _best_match(self, text: str) -> _Match | None:
        kinds, features = self._naming.matcher.features(text, self._embed)
        chances = fitted().chances(features)
        return _Match(float(chances.max()), kinds[chances.argmax()], text) if kinds else None


def _detach_request(phrase: _Phrase) -> Iterator[_Phrase]:
    """Items after an aside are part of it ("i lost my phone and wallet") unless they read as a request."""
    if phrase.role is Role.ASIDE and phrase.items:
        last = phrase.items[-1]
        brief = len(phrase.text.split()) < 3 or phrase.text.startswith(("for ", "to ", "before ", "as "))
        urged = brief or last.queried or last.text.endswith("please")
        for at, item in enumerate(phrase.items):
            if (urged and not item.conjoined) or item.text.startswith(("just ", "only ", "so just ")):
                yield _Phrase(Role.ASIDE, phrase.text, phrase.items[:at])
                yield _Phrase(Role.ITEM, item.text, phrase.items[at + 1 :])
                return
    yield phrase


def _names(item: str, kind: Kind) -> bool:
    roots = stems(item)
    return any(2 * len(roots & name) > len(name) for name in kind.name_stems) or "your" in item
