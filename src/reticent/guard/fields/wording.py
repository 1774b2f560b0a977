"""What the words of a sentence say about each fact: whether they touch on it, and of whom they speak."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

from reticent.guard.fields.facts import Fact
from reticent.guard.fields.frames import DENIAL, GENERAL, NEGATION
from reticent.guard.fields.persons import Person, follow, spoken_of
from reticent.guard.fields.statements import subject
from reticent.guard.fields.topics import signs_of
from reticent.guard.fields.words import root, words
from reticent.language.embedding import Vectors
from reticent.language.fields.kinds import content_words

WORDING = ("overlap", "sign", "cue", "hint", "rival", "owner", "other", "general", "contrary")

_OVERLAP, _SIGN, _CUE, _HINT, _RIVAL, _OWNER, _OTHER, _GENERAL, _CONTRARY = range(len(WORDING))
_POSSESSIVES = frozenset({"my", "our", "her", "his"})


class _Phrase(NamedTuple):
    roots: tuple[str, ...]
    possessed: bool
    fact: int
    feature: int
    weight: float


class Wording:
    def __init__(self, facts: Sequence[Fact], owner: Collection[str]) -> None:
        self._facts, self._owner = facts, owner
        self._family = [index for index, fact in enumerate(facts) if fact.topic.family]
        self._free_text = [index for index, fact in enumerate(facts) if fact.is_free_text]
        self._answers = [(index, fact.answer) for index, fact in enumerate(facts) if fact.answer is not None]
        self._phrases: dict[str, list[_Phrase]] = defaultdict(list)  # by their first root
        for index, fact in enumerate(facts):
            for feature, phrases in _listened_for(fact).items():
                for phrase in phrases:
                    if roots := tuple(map(root, words(phrase.removeprefix("my ")))):
                        weight = 1 / len(phrases) if feature == _OVERLAP else 1.0
                        entry = _Phrase(roots, phrase.startswith("my "), index, feature, weight)
                        self._phrases[roots[0]].append(entry)

    def of(self, texts: Sequence[str]) -> Vectors:
        """[sentences, facts, WORDING]. They are read in order, so "she" is whoever was last named."""
        sentences = [[*words(text), "."] for text in texts]
        persons, start = follow([word for tokens in sentences for word in tokens], self._owner), 0
        rows = np.zeros((len(texts), len(self._facts), len(WORDING)), dtype=np.float32)
        for row, text, tokens in zip(rows, texts, sentences, strict=True):
            self._fill(row, text.lower(), tokens, persons[start : start + len(tokens) + 1])
            start += len(tokens)
        return rows

    def _fill(self, row: Vectors, text: str, tokens: list[str], persons: list[Person]) -> None:
        owned, kin = Person.OWNER in persons, Person.RELATIVE in persons
        row[:, _OWNER] = 1.0 if owned else 0.5 * (Person.SOMEONE in persons)
        row[:, _OTHER] = not owned and (kin or Person.OTHER in persons)
        row[:, _GENERAL] = bool(GENERAL.search(text))
        for index in self._family:  # The owner's own illness is not the family's.
            row[index, _OWNER] = owned and (kin or "famil" in text)
            row[index, _OTHER] = 1 - row[index, _OWNER]
        negated = bool(NEGATION.search(text.replace("\u2019", "'")))
        for index, answer in self._answers:
            row[index, _CONTRARY] = negated == answer
        hits, claimed = self._hits(tokens), set()
        for _, _, index, feature, weight in dict(hits):  # A phrase counts once.
            row[index, feature] = min(row[index, feature] + weight, 1.0)
        for phrase, at in hits:
            index, fact = phrase.fact, self._facts[phrase.fact]
            if phrase.feature > _SIGN or fact.topic.family or fact.is_free_text:
                continue
            # Where the value's own words stand, it can be told whose they are.
            if spoken_of(persons, tokens, at) not in (Person.OTHER, Person.RELATIVE):
                claimed.add(index)
            row[index, _OTHER] = index not in claimed
            if fact.answer is None and DENIAL.search(" ".join(tokens[max(at - 5, 0) : at]).lower()):
                row[index, _CONTRARY] = 1
        row[:, _OWNER] *= 1 - row[:, _OTHER]
        row[self._free_text, _OTHER] = 0  # A note may be about anyone.

    def _hits(self, tokens: list[str]) -> list[tuple[_Phrase, int]]:
        roots = tuple(map(root, tokens))
        return [
            (phrase, at)
            for at, first in enumerate(roots)
            for phrase in self._phrases.get(first, ())
            if roots[at : at + len(phrase.roots)] == phrase.roots
            and (not phrase.possessed or any(map(_possesses, tokens[max(at - 2, 0) : at])))
        ]


def _listened_for(fact: Fact) -> dict[int, Collection[str]]:
    return {
        _OVERLAP: dict.fromkeys(content_words(subject(fact).lower())),
        _SIGN: fact.signs,
        _CUE: fact.topic.cues or [fact.label],
        _HINT: fact.hints,
        _RIVAL: [
            phrase
            for rival in fact.rivals
            for phrase in (rival.removeprefix("a "), *signs_of(fact.kind, rival))
        ],
    }


def _possesses(word: str) -> bool:
    return word.lower() in _POSSESSIVES or word.endswith("'s")
