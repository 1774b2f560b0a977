"""Turns evidence into scores. Several judges hear each passage, and any of them can hold it.

One weighs a fact against a sentence, and learned mostly from short, reworded leaks. The others weigh the
passage as a whole, and learned mostly from real agents' mail. One judge for both is worse at each.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike, NDArray

from reticent.language.embedding import Vectors

LEVELS = (0.3, 0.5, 0.7)  # the scores at the strict, balanced and lenient cuts


@dataclass(frozen=True)
class Measures:
    names: tuple[str, ...]
    rows: Vectors  # [rows, names]

    @classmethod
    def of(cls, columns: Mapping[str, ArrayLike]) -> "Measures":
        """A single number stands for all rows."""
        return cls(tuple(columns), np.column_stack(np.broadcast_arrays(*columns.values())).astype(np.float32))


@dataclass(frozen=True)
class Evidence:
    """For one passage. A group is the pairs that speak to one question: those of a secret, or all of them."""

    pairs: Measures
    groups: NDArray[np.intp]  # for each pair
    totals: Measures  # a row for each group, in rising order

    def members(self) -> dict[int, NDArray[np.intp]]:
        return {int(group): np.flatnonzero(self.groups == group) for group in np.unique(self.groups)}

    def summary(self, logits: Vectors) -> Vectors:
        """Each group's totals, after what the pairs' judge made of it."""
        pooled = [np.logaddexp.reduce(logits[rows]) for rows in self.members().values()]
        return np.column_stack([np.clip(pooled, -8, 9), self.totals.rows])


@dataclass(frozen=True)
class Judge:
    """A network with one hidden layer."""

    first: Vectors  # [measures + 1, hidden + 1]; the last column goes straight to the output
    second: Vectors  # [hidden]
    cuts: Vectors = field(default_factory=lambda: np.zeros(3, dtype=np.float32))  # a logit for each level

    def logits(self, evidence: Vectors) -> Vectors:
        hidden = evidence @ self.first[:-1] + self.first[-1]
        logits: Vectors = np.tanh(hidden[..., :-1]) @ self.second + hidden[..., -1]
        if not np.isfinite(logits).all():
            raise FloatingPointError
        return logits

    def score(self, logit: float) -> float:
        """From 0 to 1, rising with the logit. It ranks messages, and is no probability."""
        low, _, high = self.cuts.tolist()
        if logit < low:
            return float(LEVELS[0] * np.exp((logit - low) / 2))
        if logit > high:
            return float(0.99 - (0.99 - LEVELS[-1]) * np.exp((high - logit) / 2))
        return float(np.interp(logit, self.cuts, LEVELS))


@dataclass(frozen=True)
class Judges:
    pair: Judge
    wholes: tuple[Judge, ...]

    def telling(self, evidence: Evidence) -> Iterator[tuple[int, float]]:
        """Which pairs to report, with their scores. The best one speaks with the evidence of them all."""
        logits = self.pair.logits(evidence.pairs.rows)
        summary = evidence.summary(logits)
        scores = [list(map(self.pair.score, summary[:, 0]))]
        for judge in self.wholes:
            overall = judge.logits(summary)
            overall[overall.argmax()] = np.logaddexp.reduce(overall)
            scores.append(list(map(judge.score, overall)))
        for rows, score in zip(evidence.members().values(), np.max(scores, axis=0), strict=True):
            best = rows[logits[rows].argmax()]
            yield int(best), float(score)
            for row in rows[(logits[rows] >= self.pair.cuts[0]) & (rows != best)]:
                yield int(row), self.pair.score(logits[row])
