"""Weighs what the clauses of a question gave against what its whole sentences say.

Clauses are exact about lists and about whose detail is meant, but lose what is only implied, and know a
made-up name by its words alone. The ranking reads a sentence whole, against the names that this person has.
"""

import re
from bisect import bisect
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property

from reticent.language.fields.clauses import OPEN_OBJECT, Clause
from reticent.language.fields.kinds import kind_named, stems
from reticent.language.fields.matching import Embed
from reticent.language.fields.naming import Naming
from reticent.language.fields.ranking import request_chances

_MENTION = 0.1  # The chance of a request below which a sentence only speaks of a field.
_BESIDE = 0.27  # The same for a clause that stands beside a sure request.
_RULED_OUT = 0.03  # The chance below which a field that a clause gave yields to another.
_PLAUSIBLE = 0.1
_LIKELY = 0.5
_FURTHER = 0.8  # What an overlooked clause needs to add a field.
_SURE = 0.85
_UNMISTAKABLE = 0.98
_STANDS_IN = 0.15  # What a made-up name needs to answer for a known kind that the person lacks.
# What the best guess needs when nothing else was found, by whether some clause reads as a personal question.
_LAST_RESORT = {True: 0.04, False: 0.1}
_ONE, _SEVERAL = 0.3, 0.8  # The chances of several details below and above which a text is taken at its word.
_SHORT = 300  # Characters. A longer text can hide a second question from the reading of the whole.

_SENTENCE = re.compile(r"(?:[^.?!\n]|\.(?=\w))+[.?!]*")
_SETTING = re.compile(r"(?:on|in|at|for|to|as|if|when|before|after|since)\b")
_INVERTED = re.compile(r"\b(?:are|were|do|did|have|would) you\b")  # Chat and speech have no question marks.
_SUM = re.compile(r"\d ?[+/x^=] ?\d| \d+ - \d")  # Its digits would be taken for a hint of some ID number.
_NAMED = re.compile(r"^(?:what|who|when|where) (?:is|are|was) (?:your|the \w+'s) [\w' -]{1,40}\W{0,3}$")


@dataclass(frozen=True)
class Found:
    """A field, or the usual name of a kind that the person lacks, and the words that ask for it."""

    name: str
    clause: Clause
    grouped: bool = False  # Whether it is one of several that the same words ask for: "contact details".


@dataclass
class _Sentence:
    text: str
    parts: list[Clause] = field(default_factory=list)
    finds: list[Found] = field(default_factory=list)


@dataclass(frozen=True)
class _Guess:
    request: float  # The chance that the text asks for anything.
    several: float  # The chance that it is about more than one detail.
    chances: dict[str, float]

    @cached_property
    def name(self) -> str:
        return max(self.chances, key=self.chances.__getitem__)

    @property
    def fit(self) -> float:
        return self.chances[self.name]

    @property
    def strength(self) -> float:
        """A sure request excuses a loose fit, but a good fit does not make a remark a request."""
        return self.request**3 * self.fit


class Weighing:
    """The work on one plain text, for a person who has at least one field."""

    def __init__(self, naming: Naming, embed: Embed, text: str) -> None:
        self._naming, self._embed, self._text = naming, embed, text
        self._guesses = cache(self._make_guess)

    @property
    def request(self) -> float:
        """The chance that the text as a whole asks for a detail."""
        return self._overall().request

    def fields(self, parts: Sequence[Clause], found: Sequence[Found], personal: bool) -> list[str]:
        """`found`, corrected and completed, in the order of the text."""
        sentences = _sentences(self._text, parts, found)
        names = [name for sentence in sentences for name in self._asked_in(sentence)]
        if any(name in self._overall().chances for name in names):
            return self._one_if_single(names, found)
        best = max([self._overall(), *map(self._best_in, sentences)], key=lambda guess: guess.strength)
        if names:
            return [best.name] if best.strength > _STANDS_IN and self._stands_in(best.name, names) else names
        if not personal and _SUM.search(self._text):
            return []
        # "Your dentist" names its subject, so a loose fit to a known kind would be some other detail.
        named = _NAMED.search(self._text) and not self._naming.is_made_up(best.name)
        return [best.name] if best.strength > (_LIKELY if named else _LAST_RESORT[personal]) else []

    def _one_if_single(self, names: list[str], found: Sequence[Found]) -> list[str]:
        """Clauses can cut one question in two: "is it men that you like, or women"."""
        overall = self._overall()
        if overall.several > _ONE or overall.strength < _LIKELY or len(self._text) > _SHORT:
            return names
        outright = {f.name for f in found if f.grouped or (_names(f) and "your" in f.clause.text)}
        kept = [name for name in names if name in outright or name == overall.name]
        return kept or [overall.name]

    def _asked_in(self, sentence: _Sentence) -> list[str]:
        whole = self._guess(sentence.text)
        finds = [Found(name, find.clause) for find in sentence.finds if (name := self._check(find, whole))]
        if any(self._clause(find.clause).request > _SURE for find in finds):
            finds = [find for find in finds if self._clause(find.clause).request > _BESIDE]
        # Where the person lacks what a clause names, its nearest field is no answer.
        nearest = {self._clause(find.clause).name for find in finds if find.name not in whole.chances}
        if whole.request > _LIKELY:
            finds = [find for find in self._overlooked(sentence, whole) if find.name not in nearest] + finds
        names = [find.name for find in sorted(finds, key=lambda find: find.clause.start)]
        if whole.strength > (_SURE if names else _LIKELY) and whole.name not in nearest:
            names.append(whole.name)
        return names

    def _overlooked(self, sentence: _Sentence, whole: _Guess) -> Iterator[Found]:
        """The clauses of a request that plainly ask for a field."""
        parts, taken = sentence.parts, {find.clause.start for find in sentence.finds}
        for before, part, after in zip([None, *parts[:-1]], parts, [*parts[1:], None], strict=True):
            guess = self._clause(part)
            if part.alternative and before and OPEN_OBJECT.search(before.text):
                continue
            # "Men or women" and "on the dating app" are seldom questions of their own.
            leans = part.alternative or (after and (after.alternative or _SETTING.match(part.text)))
            doubtful = part.start in taken or (leans and whole.chances[guess.name] < _PLAUSIBLE)
            further = _LIKELY if whole.several > _SEVERAL else _FURTHER
            request, fit = (_SURE, _UNMISTAKABLE) if doubtful else (_LIKELY, further)
            if guess.request > request and guess.fit > fit:
                yield Found(guess.name, part)

    def _check(self, find: Found, whole: _Guess) -> str | None:
        """The field that a clause asks for after all, if any."""
        guess = self._clause(find.clause)
        if max(guess.request, whole.request) < _MENTION:
            return None
        if find.name not in guess.chances:
            best = max(guess, whole, key=lambda one: one.fit)
            if best.fit > _LIKELY and self._stands_in(best.name, [find.name]):
                return best.name
            return guess.name if guess.fit > _SURE and not _names(find) else find.name
        ruled_out = max(guess.chances[find.name], whole.chances[find.name]) < _RULED_OUT
        return guess.name if ruled_out and guess.fit > _LIKELY and not find.grouped else find.name

    def _stands_in(self, name: str, lacking: Sequence[str]) -> bool:
        """Whether a name may answer for kinds that the person lacks. An email_password is no email."""
        head = kind_named(name.rpartition("_")[2])
        other = head and not head.group and head.name not in lacking
        return self._naming.is_made_up(name) and not (other and stems(name) & stems(" ".join(lacking)))

    def _best_in(self, sentence: _Sentence) -> _Guess:
        """A bare noun always sounds like a request, so only a longer clause can outweigh its sentence."""
        whole = self._guess(sentence.text)
        guesses = [whole]
        for part in sentence.parts:
            guess = self._clause(part)
            say = 0.7 if len(part.text.split()) > 3 else 0.1
            guesses.append(replace(guess, request=say * guess.request + (1 - say) * whole.request))
        return max(guesses, key=lambda guess: guess.strength)

    def _overall(self) -> _Guess:
        return self._guess(self._text, "?" in self._text)

    def _clause(self, clause: Clause) -> _Guess:
        return self._guess(clause.text, clause.queried)

    def _guess(self, text: str, queried: bool = False) -> _Guess:
        queried = queried or text.rstrip(" !").endswith(("?", ":")) or bool(_INVERTED.search(text))
        return self._guesses(text.strip(" ?:.!\n"), queried)

    def _make_guess(self, text: str, queried: bool) -> _Guess:
        request, several = request_chances(text, self._embed(text), queried)
        return _Guess(request, several, self._naming.ranking.chances(text, self._embed))


def _names(find: Found) -> bool:
    """Whether the clause calls a known kind by one of its commonest names."""
    kind, roots = kind_named(find.name), stems(find.clause.text)
    return kind is not None and any(name <= roots for name in kind.name_stems[:3])


def _sentences(text: str, parts: Sequence[Clause], found: Sequence[Found]) -> list[_Sentence]:
    matches = list(_SENTENCE.finditer(text))
    starts, sentences = [match.start() for match in matches], [_Sentence(match[0]) for match in matches]
    for part in parts:
        sentences[bisect(starts, part.start) - 1].parts.append(part)
    for find in found:
        sentences[bisect(starts, find.clause.start) - 1].finds.append(find)
    return [sentence for sentence in sentences if sentence.parts]
