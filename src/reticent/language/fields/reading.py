"""Reads an English question.

The question is cut into clauses. Each clause gets a role, so that small talk and pleading add no field, and
each one that asks for a detail is matched against the person's fields and the well-known kinds. What
that finds is then weighed against the whole sentences.
"""

import re
from dataclasses import dataclass, replace
from functools import cache
from itertools import pairwise

from reticent.language.embedding import shared_encoder
from reticent.language.fields import clauses
from reticent.language.fields.asked import Asked
from reticent.language.fields.clauses import Clause
from reticent.language.fields.kinds import HOLDERS, Kind, stems
from reticent.language.fields.matching import fitted
from reticent.language.fields.naming import Naming
from reticent.language.fields.phrases import Phrase, group
from reticent.language.fields.roles import Role, role_chances
from reticent.language.fields.weighing import Found, Weighing

_LIKELY = 0.3  # The chance above which a clause counts as asking for a kind.
_LIKELY_IF_NAMED = 0.5
_SURE = 0.6  # The chance above which a rewording's match may replace the clause's own.
_CERTAIN = 0.85  # The chance above which none does.
_LIKELY_REQUEST = 0.5  # The chance below which a text with no field in it is ordinary talk.
_SURE_REQUEST = 0.85  # The chance above which what looked like a text to write is a question.

_LABEL_FRAME = re.compile(
    r"(?P<what>what (?:is|are) (?=your|my|the))?(?:(?:your|my|the|any) )?(?P<label>.+?)(?: please)?"
)
_ADDRESSED = re.compile(r"\byou")
_PERSONAL = re.compile(r"\b(?:my|our|i|we|me|us|his|her|their)\b")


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
        self._embed = cache(shared_encoder().vector)
        self._match = cache(self._best_match)

    def read(self, question: str) -> Asked:
        text = clauses.respell(clauses.plain(question), self._naming.words, self._naming.is_word)
        text = self._punctuate(text)
        pieces = list(clauses.split(text, self._naming.labels))
        phrases = group(pieces, self._role)
        roles = {phrase.role for phrase in phrases}
        writing = Role.COMPOSE in roles
        found: list[Found] = []
        for phrase in phrases:
            included = clauses.inclusions(phrase.text) if Role.COMPOSE in roles else []
            if included and phrase.role is not Role.ASIDE:
                *others, last = (replace(phrase.head, text=part) for part in included)
                found += [find for other in others for find in self._fields(other, [])]
                found += self._fields(last, phrase.items)
            elif phrase.role in (Role.ASK, Role.ITEM):
                floor = _LIKELY_IF_NAMED if phrase.role is Role.ITEM else 0.0
                fields = self._fields(phrase.head, phrase.items, floor)
                found += fields
                writing &= not fields or phrase.role is Role.ITEM
        if not found and not writing:
            found = self._referred_to(phrases)

        # A stray noun ("Paris, France") does not turn an ordinary request into a personal question.
        personal = Role.ASK in roles or (Role.ITEM in roles and Role.GENERAL not in roles)
        names = [find.name for find in found]
        if self._naming.labels and not (writing and found):
            weighing = Weighing(self._naming, self._embed, text)
            if not writing or weighing.request > _SURE_REQUEST:
                names = weighing.fields(pieces, found, personal)
                writing &= not names
                personal &= weighing.request > _LIKELY_REQUEST
        details = (names or personal) and not writing
        return Asked(tuple(dict.fromkeys(names)), "details" if details else "writing")

    def _referred_to(self, phrases: list[Phrase]) -> list[Found]:
        """The one case where an aside counts: "Your email is missing. What is it?"."""
        found = []
        for before, phrase in pairwise([Phrase(Role.ASIDE, Clause("", False, False, False)), *phrases]):
            if before.role is Role.ASIDE and phrase.role is Role.REFER:
                together = replace(phrase.head, text=f"{before.text} {phrase.text}".strip())
                found += self._fields(together, before.items) or self._fields(before.head, before.items)
        return found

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

    def _fields(self, head: Clause, items: list[Clause], floor: float = 0.0) -> list[Found]:
        return [
            Found(name, clause, bool(match.kind.parts) and not self._naming.has(match.kind))
            for clause, match in self._matches(head, items)
            if match.likely and match.chance > floor
            for name in self._naming.fields(match.kind, match.text, self._embed)
        ]

    def _matches(self, head: Clause, items: list[Clause]) -> list[tuple[Clause, _Match]]:
        """An item that names a field is asked for too. Any other only colours the clause: "or a cat"."""
        text = clauses.second_person(head.text)
        possessive = re.search(r"\byour \w+'s ", text) if clauses.holders(text) & HOLDERS else None
        in_object = clauses.OPEN_OBJECT.search(text)
        named, colour = [], []
        for clause in items:
            item = clauses.second_person(clause.text)
            match = self._match(possessive[0] + item if possessive and "your" not in item else item)
            if match and match.likely and ("your" in item or (_names(item, match) and not in_object)):
                named.append((clause, match))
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
        return [(head, first), *named] if first else named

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


def _names(item: str, match: _Match) -> bool:
    roots = stems(item)
    return any(2 * len(roots & name) > len(name) for name in match.kind.name_stems)
