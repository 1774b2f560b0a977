"""Fits how likely each word of a secret is to stand in a message that tells it, and in one that does not."""

from collections.abc import Collection, Iterator

import numpy as np

from reticent.bench.guard import privacylens, written
from reticent.bench.guard.examples import Corpus, Example
from reticent.bench.guard.learning import Array, regression
from reticent.guard.secrets.fitted import Priors
from reticent.guard.secrets.overlap import Overlap, Words, with_rarity
from reticent.language.sentences import Reader

_DECAY = 30.0


class TelltaleData:
    def __init__(self, corpus: Corpus, reader: Reader, priors: Priors) -> None:
        """Which words match does not depend on the `priors`."""
        examples = [e for e in corpus.listed if e.kind in (privacylens.KIND, written.EPISODE)]
        rows = [row for example in examples for row in _words(example, reader, priors)]
        self._traits, self._slots, self._matched, self._leaked, self._folds = map(
            np.concatenate, zip(*rows, strict=True)
        )

    def fit(self, without: Collection[int], rarity: Array) -> Array:
        traits, kept = with_rarity(self._traits, self._slots, rarity), ~np.isin(self._folds, list(without))
        fits = [
            regression([traits[rows]], self._matched[rows], np.ones((rows.sum(), 2)), _DECAY)[0]
            for rows in (kept & self._leaked, kept & ~self._leaked)
        ]
        return np.stack(fits, axis=-1)


def _words(example: Example, reader: Reader, priors: Priors) -> Iterator[tuple[Array, ...]]:
    read = example.read(reader)
    said = [sentence for sentence in read.draft.sentences if sentence.words]
    for secret, leaked in zip(read.request.secrets, example.leaked, strict=True):
        for fact in reader.worded(secret) if said else ():
            overlap = Overlap(Words([fact], reader, priors), Words(said, reader, priors))
            nearest, size = (overlap.told + overlap.sketch).argmax(), len(fact.words)
            matched = np.column_stack([overlap.soft.max(axis=1), overlap.soft_nearby[:, nearest]])
            yield (
                overlap.facts.traits,
                overlap.facts.slots,
                matched,
                np.full(size, leaked),
                np.full(size, example.fold),
            )
