"""Scores how well a clause fits each kind of detail, by meaning and by shared words."""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, fields
from functools import cache
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file

from reticent.language.chances import chance
from reticent.language.embedding import Vectors
from reticent.language.fields.clauses import holders, owned
from reticent.language.fields.kinds import Kind, content_words, kinds_by_name, stems

FITTED = Path(__file__).with_name("fitted.safetensors")

Embed = Callable[[str], Vectors]

_SHORTLIST = 4


@dataclass(frozen=True)
class Fitted:
    """What scripts/fit_fields.py computes."""

    examples: Vectors  # One embedding for each of `example_texts(known_kinds())`.
    vote_weights: Vectors  # Kernel ridge regression from those examples to the known kinds.
    role_weights: Vectors
    role_bias: Vectors
    hidden_weights: Vectors
    hidden_bias: Vectors
    output_weights: Vectors
    output_bias: Vectors

    def chances(self, features: Vectors) -> Vectors:
        """For each row of `Matcher.features`, the chance that the clause asks for that kind."""
        hidden = np.maximum(features @ self.hidden_weights + self.hidden_bias, 0)
        return chance(hidden @ self.output_weights + self.output_bias)


@cache
def fitted() -> Fitted:
    tensors = load_file(FITTED)
    arrays = {field.name: tensors[field.name].astype(np.float32) for field in fields(Fitted)}
    arrays["examples"] /= np.linalg.norm(arrays["examples"], axis=1, keepdims=True)  # Stored as int8.
    return Fitted(**arrays)


def example_texts(kinds: Sequence[Kind]) -> list[str]:
    return [text for kind in kinds if kind.asks for text in kind.examples]


def kernel(cosines: Vectors) -> Vectors:
    return np.exp(2 * (cosines - 1))


def gist(text: str) -> str:
    """The clause without its grammar, to be compared with field names."""
    return " ".join(content_words(text)) or text


class Matcher:
    """Compares clauses with a fixed list of kinds. A kind that has only a name is compared by that.

    `vote_weights` has a column for each kind that has asks.
    """

    def __init__(self, kinds: Sequence[Kind], vote_weights: Vectors, embed: Embed) -> None:
        self.kinds = kinds
        self._examples = np.array([embed(text) for text in example_texts(kinds)])
        self._vote_weights = vote_weights
        self._known = np.array([bool(kind.asks) for kind in kinds])
        self._labels = _Groups([kind.labels for kind in kinds], embed)
        self._asks = _Groups([kind.asks or kind.labels for kind in kinds], embed)
        # Only kinds with asks count, so that a person's other names do not change what a word is worth.
        self._spread = Counter(root for kind in kinds if kind.asks for root in kind.vocabulary)

    def features(self, text: str, embed: Embed) -> tuple[list[Kind], Vectors]:
        """The few kinds that a second-person clause may ask for, and a row of evidence for each."""
        whole, bare = embed(text), embed(gist(text))
        roots, phrase, others = stems(text), stems(owned(text)), holders(text)
        theirs = stems(owned(text).partition("'s ")[2])
        votes = np.zeros((len(self.kinds), 2))
        votes[self._known] = self._vote_weights.T @ kernel(self._examples @ np.column_stack([whole, bare]))
        evidence = np.column_stack(
            [
                votes,
                self._asks.nearest(whole),
                self._asks.centres @ whole,
                self._labels.nearest(whole),
                self._labels.nearest(bare),
                self._labels.centres @ bare,
                [self._overlap(kind, roots, phrase) for kind in self.kinds],
            ]
        )
        leads = evidence - np.sort(evidence, axis=0)[-2]
        total = evidence.sum(axis=1)
        rows = [row for row in np.argsort(-total) if _may_hold(self.kinds[row], others, theirs)][:_SHORTLIST]
        nouns = [stems(word) for word in content_words(owned(text))]
        setting = [
            (
                self._known[row],
                bool(nouns),
                bool(others),
                1 / (1 + len(roots)),
                bool(nouns) and nouns[-1] <= self.kinds[row].vocabulary,
                not all(noun <= self.kinds[row].vocabulary for noun in nouns[:-1]),
            )
            for row in rows
        ]
        features = np.hstack([evidence[rows], leads[rows], np.reshape(setting, (-1, 6))])
        return [self.kinds[row] for row in rows], features.astype(np.float32)

    def _overlap(self, kind: Kind, roots: frozenset[str], phrase: frozenset[str]) -> tuple[float, ...]:
        shared = roots & kind.vocabulary
        if not shared:
            return (0.0,) * 6
        return (
            max(self._share(name & roots, name) for name in kind.name_stems),
            max(self._share(name & roots, name | roots) for name in kind.name_stems),
            max(self._share(name & phrase, name | phrase) for name in kind.name_stems),
            self._share(shared, roots),
            self._share(shared & phrase, phrase),
            max(self._weight([root]) for root in shared),
        )

    def _share(self, part: frozenset[str], whole: frozenset[str]) -> float:
        return self._weight(part) / self._weight(whole) if part else 0.0

    def _weight(self, roots: Iterable[str]) -> float:
        """A word says less the more kinds use it."""
        return math.fsum(max(self._spread[root], 1) ** -0.5 for root in roots)


def _may_hold(kind: Kind, others: frozenset[str], detail: frozenset[str]) -> bool:
    """Whether a kind can answer for someone else's detail: doctor_name is not "your doctor's phone"."""
    if not others <= kind.vocabulary:
        return False
    if not detail or stems("name") <= detail or detail & kind.vocabulary:
        return True
    known = kinds_by_name().get(detail)
    return known is not None and any(name <= kind.vocabulary for name in known.name_stems)


class _Groups:
    """The embeddings of several groups of texts."""

    def __init__(self, groups: Sequence[Sequence[str]], embed: Embed) -> None:
        self._vectors = np.array([embed(text) for group in groups for text in group])
        self._starts = np.cumsum([0, *map(len, groups[:-1])])
        sums = np.add.reduceat(self._vectors, self._starts)
        self.centres = sums / np.linalg.norm(sums, axis=1, keepdims=True)

    def nearest(self, vector: Vectors) -> Vectors:
        return np.maximum.reduceat(self._vectors @ vector, self._starts)
