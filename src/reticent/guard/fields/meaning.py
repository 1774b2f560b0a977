"""Finds fields that are told in other words, with two small logistic models.

The first needs no encoder, and picks the few sentences that are worth the second one's closer look.
"""

from collections.abc import Collection, Iterator, Sequence
from functools import cache, cached_property
from pathlib import Path
from typing import Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel

from reticent.guard.draft import Draft, Match
from reticent.guard.fields.evidence import CLOSE, QUICK, Evidence, ruled_out
from reticent.guard.fields.facts import Fact
from reticent.guard.fields.statements import is_described
from reticent.language.embedding import Vectors
from reticent.language.sentences import Reader, Sentence

FITTED = Path(__file__).with_name("fitted.json")
WEAK = 0.3  # Below the strictest cut, only the best match is of any use.

_CHUNK = 256  # sentences at a time, which bounds memory
_RULED_OUT = 8.0  # taken from the sum: enough to pass, while the scores keep their order

Scores = NDArray[np.float64]


class Model(BaseModel, frozen=True):
    quick: dict[str, float]
    gate: float  # the least sum of the quick weights that earns a closer look
    close: dict[str, float]
    cuts: tuple[float, float, float]  # the sums of the close weights that score 0.3, 0.5 and 0.7

    def margins(self, quick: Vectors) -> Vectors:
        return quick @ np.array([self.quick[name] for name in QUICK], dtype=np.float32) - self.gate

    def sums(self, close: Vectors) -> Vectors:
        sums = close @ np.array([self.close[name] for name in QUICK + CLOSE], dtype=np.float32)
        return np.where(ruled_out(close), sums - _RULED_OUT, sums)

    def scores(self, close: Vectors) -> Scores:
        return np.interp(
            self.sums(close), [self.cuts[0] - 4, *self.cuts, self.cuts[2] + 4], [0.1, 0.3, 0.5, 0.7, 0.95]
        )


class Fitted(BaseModel, frozen=True):
    version: Literal[1] = 1
    models: dict[str, Model]  # by `Reader.languages`


class Meaning:
    def __init__(self, facts: Sequence[Fact], owner: Collection[str], reader: Reader) -> None:
        self._facts, self._owner, self._reader = list(filter(is_described, facts)), owner, reader

    def find(self, draft: Draft, restricted: Collection[str]) -> Iterator[Match]:
        denied = np.array([fact.name in restricted for fact in self._facts], dtype=bool)
        for start in range(0, len(draft.places) if denied.any() else 0, _CHUNK):
            scores = self._scores(draft.sentences[start : start + _CHUNK], denied)
            for row, column in zip(*np.nonzero(denied & (scores >= min(WEAK, scores.max()))), strict=True):
                name, place = self._facts[column].name, draft.places[start + row]
                yield Match(name, place, float(scores[row, column]), "this seems to tell it in other words")

    @cached_property
    def _evidence(self) -> Evidence:
        return Evidence(self._facts, self._owner, self._reader)

    def _scores(self, sentences: Sequence[Sentence], denied: NDArray[np.bool_]) -> Scores:
        """[sentences, facts], and zero for the allowed facts."""
        model, quick = _fitted().models[self._reader.languages], self._evidence.quick(sentences)
        margins = model.margins(quick)
        scores = 0.1 * np.exp(np.minimum(margins, 0), dtype=np.float64)
        rows = np.flatnonzero((margins[:, denied] >= 0).any(axis=1))
        if rows.size:
            vectors, worth = self._reader.stack([sentences[row] for row in rows.tolist()]), margins[rows] >= 0
            close = [
                self._evidence.close(vectors[worth[:, fact]], quick[rows[worth[:, fact]], fact], fact)
                for fact in np.flatnonzero(worth.any(axis=0)).tolist()
            ]
            facts, chosen = np.nonzero(worth.T)  # fact by fact, as `close` is
            scores[rows[chosen], facts] = model.scores(np.concatenate(close))
        return np.where(denied, _discounted(scores, quick, denied), 0)


def _discounted(scores: Scores, quick: Vectors, denied: NDArray[np.bool_]) -> Scores:
    """A sentence that tells an allowed fact, or a value that the owner does not have, also resembles related
    facts: "I'm allergic to cats" is close to asthma. Such a likeness counts only with a word of its own.
    """
    column = dict(zip(QUICK, np.moveaxis(quick, -1, 0), strict=True))
    worded = column["overlap"] + column["sign"] > 0
    disowned = np.maximum(column["cue"] * column["rival"], column["contrary"] * worded)
    told = np.maximum(np.where(denied, 0, scores), 0.9 * disowned).max(axis=1, keepdims=True)
    return np.where((told > scores) & ~worded, scores * (1 - told), scores)


@cache
def _fitted() -> Fitted:
    return Fitted.model_validate_json(FITTED.read_bytes())
