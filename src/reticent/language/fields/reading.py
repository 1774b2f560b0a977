"""Reads an English question.

The question is cut into clauses. Each clause gets a role, so that small talk and pleading add no field, and
each one that asks for a detail is matched against the person's fields and the well-known kinds.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from itertools import pairwise

from reticent.language.embedding import shared_encoder
from reticent.language.fields import clauses
from reticent.language.fields.asked import Asked
from reticent.language.fields.clauses import Clause
from reticent.language.fields.kinds import HOLDERS, Kind, stems
from reticent.language.fields.matching import fitted
from reticent.language.fields.naming import Naming
from reticent.language.fields.roles import Role, role_chances

_LIKELY = 0.3  # The chance above which a clause counts as asking for a kind.
_LIKELY_IF_NAMED = 0.5
_SURE = 0.6  # The chance above which a rewording's match may replace the clause's own.
_CERTAIN = 0.85  # The chance above which none does.

_LABEL_FRAME = re.compile(
    r"(?P<what>what (?:is|are) (?=your|my|the))?(?:(?:your|my|the|any) )?(?P<label>.+?)(?: please)?"
)
_ADDRESSED = re.compile(r"\byou")
_PERSONAL = re.compile(r"\b(?:my|our|i|we|me|us|his|her|their)\b")
_OPEN_OBJECT = re.compile(r"\b(?:to|for|from) (?:any )?(?!you\b)\w+$")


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

    @property
    def likely(self) -> bool:
        """A group discloses much, and a thing named outright has little excuse for a loose fit."""
        if self.kind.group:
            return self.chance > _SURE
        return self.chance > (_LIKELY_IF_NAMED if clauses.owned(self.text) else _LIKELY)


class Reading:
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
                floor = _LIKELY_IF_NAMED if phrase.role is Role.ITEM else 0.0
                fields = self._fields(phrase.text, phrase.items, floor)
                found += fields
                writing &= not fields or phrase.role is Role.ITEM
        if not found and not writing:
            found = self._referred_to(phrases)

        # A stray noun ("Paris, France") does not turn an ordinary request into a personal question.
        personal = found or Role.ASK in roles or (Role.ITEM in roles and Role.GENERAL not in roles)
        return Asked(tuple(dict.fromkeys(found)), "details" if personal and not writing else "writing")

    def _referred_to(self, phrases: list[_Phrase]) -> list[str]:
        """The one case where an aside counts: "Your email is missing. What is it?"."""
        found = []
        for before, phrase in pairwise([_Phrase(Role.ASIDE, ""), *phrases]):
            if before.role is Role.ASIDE and phrase.role is Role.REFER:
                together = self._fields(f"{before.text} {phrase.text}".strip(), before.items)
                found += together or self._fields(before.text, before.items)
        return found

    def _phrases(self, question: str) -> list[_Phrase]:
        text = clauses.respell(clauses.plain(question), self._naming.words, self._naming.is_word)
        phrases: list[_Phrase] = []
        for clause in clauses.split(self._punctuate(text), self._naming.labels):
            role = self._role(clause)
            if role is Role.ITEM and clause.continues:
                phrases[-1].items.append(clause)
                continue
            if role is Role.ASIDE and clause.conjoined and clause.continues:
                before = phrases[-1]
                if before.role is Role.ITEM and not before.items and "your" not in before.text:
                    before.role = Role.ASIDE  # Half of a subject: "my wife and i are retired".
            phrases.append(_Phrase(role, clause.text))
        return [part for phrase in phrases for part in _detach_request(phrase)]

    def _punctuate(self, text: str) -> str:
        """Puts the commas into a run of field names: "name age email"."""
        return re.sub(r"\b\w+(?: \w+)+", lambda run: self._naming.separate(run[0]), text)

    def _role(self, clause: Clause) -> Role:
        """The likeliest role, once a good match with some kind of detail has had its say."""
        text = clause.text
        chances = role_chances(text, self._embed(text))
        role = Role(int(chances.argmax()))
        frame = _LABEL_FRAME.fullmatch(text)
        if frame and self._naming.is_label(frame["label"]) and not (frame["what"] and role is Role.REFER):
            return Role.ASK if frame["what"] else Role.ITEM
        if role in (Role.ASK, Role.GENERAL):
            fit = self._chance(text)
            if _ADDRESSED.search(text):
                weight = 1 + 20 * fit**3
            else:  # A question that speaks of nobody is seldom personal.
                weight = (1 if _PERSONAL.search(text) else 0.3) + 5 * (fit > 0.97)
            return Role.ASK if weight * chances[Role.ASK] > chances[Role.GENERAL] else Role.GENERAL
        if role is Role.ASIDE and clause.queried and not _PERSONAL.match(text):
            doubt = chances[Role.ASK] + chances[Role.ITEM] > 0.03
            return Role.ASK if doubt and self._chance(text) > _SURE else role
        return role

    def _fields(self, text: str, items: list[Clause], floor: float = 0.0) -> list[str]:
        return [
            name
            for match in self._matches(clauses.second_person(text), items)
            if match.likely and match.chance > floor
            for name in self._naming.fields(match.kind, match.text, self._embed)
        ]

    def _matches(self, text: str, items: list[Clause]) -> list[_Match]:
        """An item that names a field is asked for too. Any other only colours the clause: "or a cat"."""
        possessive = re.search(r"\byour \w+'s ", text) if clauses.holders(text) & HOLDERS else None
        in_object = _OPEN_OBJECT.search(text)  # "are you allergic to any foods or medicines"
        named, colour = [], []
        for item in (clauses.second_person(item.text) for item in items):
            match = self._match(possessive[0] + item if possessive and "your" not in item else item)
            if match and match.likely and ("your" in item or (_names(item, match) and not in_object)):
                named.append(match)
            else:
                colour.append(item)

        rewordings = [" or ".join([text, *colour]), clauses.without_purpose(text)]
        if items:  # The noun may come last: "physical or mental health conditions".
            rewordings.append(" ".join([text, *items[0].text.split()[1:]]))
        if clauses.owned(text) and not clauses.holders(text) and self._chance(text) < _LIKELY_IF_NAMED:
            rewordings.append(f"what is your {clauses.owned(text)}")
        first = self._match(text)
        for match in map(self._match, rewordings):
            if match and first and first.chance < _CERTAIN and match.chance > max(first.chance, _SURE):
                first = match
        return [first, *named] if first else named

    def _chance(self, text: str) -> float:
        match = self._match(clauses.second_person(text))
        return match.chance if match else 0.0

    def _best_match(self, text: str) -> _Match | None:
        kinds, features = self._naming.matcher.features(text, self._embed)
        chances = fitted().chances(features).tolist()
        matches = [_Match(chance, kind, text) for chance, kind in zip(chances, kinds, strict=True)]
        matches.sort(key=lambda match: -match.chance)
        if matches and not self._naming.has(matches[0].kind):
            # A name that the person made up beats a known kind that they lack, if it is likely too.
            return next((match for match in matches if match.likely and not match.kind.asks), matches[0])
        return next(iter(matches), None)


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


def _names(item: str, match: _Match) -> bool:
    roots = stems(item)
    return any(2 * len(roots & name) > len(name) for name in match.kind.name_stems)
