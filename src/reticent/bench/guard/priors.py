"""Fits what is known of single sentences: how private they sound, and what a rewording keeps."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np
from scipy.linalg import eigh
from scipy.sparse import csr_array

from reticent.bench.guard.examples import Corpus, fold_of
from reticent.bench.guard.learning import Array, regression
from reticent.bench.guard.telltale import TelltaleData
from reticent.guard.secrets.fitted import Priors
from reticent.guard.secrets.sensitivity import GRAMS, traits
from reticent.language.sentences import Reader

_DECAY, _GRAM_SCALE, _VECTOR_SCALE = 12.0, 4.0, 4.0
# Each view's weight for each kind of text.
_LEANING = np.array([[1, 0.3, 0.1], [0.3, 1, 0.1], [0.1, 0.1, 1.5]])
_GIST_WIDTH, _GIST_RIDGE = 96, 0.004


class PriorData:
    """The corpus's sentences as features, read once for all the splits."""

    def __init__(self, corpus: Corpus, reader: Reader) -> None:
        rows, found = [], []
        for marked in corpus.marked:
            read = zip(reader.read(marked.texts), marked.private, marked.weights, strict=True)
            if worded := [(*row, fold_of(marked.case), marked.view) for row in read if row[0].words]:
                rows += worded
                found.append(traits([sentence for sentence, *_ in worded], reader))
        sentences, *columns = zip(*rows, strict=True)
        self._labels, self._weights, self._folds, self._views = map(np.array, columns)
        self._dense = np.concatenate([one.dense for one in found])
        self._grams = _sparse([grams for one in found for grams in one.grams])
        self._records = _sparse([one.record for one in found for _ in one.grams])
        self._vectors = np.column_stack(
            [reader.stack(sentences) * _VECTOR_SCALE, np.ones(len(rows), np.float32)]
        )
        cases, *sides = zip(*corpus.rewordings, strict=True)
        self._pair_folds = np.array(list(map(fold_of, cases)))
        self._pairs = [reader.stack(reader.read(side)) for side in sides]
        self._telltale = TelltaleData(corpus, reader, self._of_sentences(()))

    def fit(self, without: Collection[int]) -> Priors:
        priors = self._of_sentences(without)
        return replace(priors, telltale=self._telltale.fit(without, priors.rarity))

    def _of_sentences(self, without: Collection[int]) -> Priors:
        kept = np.flatnonzero(~np.isin(self._folds, list(without)))
        labels, weights = self._labels[kept], self._weights[kept]
        counts = self._grams[kept].sum(axis=0)
        # A pair of words that stands only once teaches nothing that carries over.
        rarity = (np.log(len(kept) / (1 + counts)) * (counts > 1)).astype(np.float32)
        worded = [_normalised(grams[kept] * rarity) for grams in (self._grams, self._records)]
        weights = weights[:, None] * _LEANING[:, self._views[kept]].T  # [sentences, views]
        quick, *by_gram = regression([self._dense[kept], *worded], labels, weights, _DECAY)
        [deep] = regression([self._vectors[kept]], labels, weights, _DECAY)
        deep[:-1] *= _VECTOR_SCALE
        grams = np.stack(by_gram) * _GRAM_SCALE
        gist = self._gist(~np.isin(self._pair_folds, list(without)))
        return Priors(quick, grams, deep, rarity, gist, telltale=np.zeros(0, dtype=np.float32))

    def _gist(self, kept: Array) -> Array:
        """The directions along which a secret and its rewording agree most, weighted by that agreement."""
        first, second = (side[kept] - side[kept].mean(axis=0) for side in self._pairs)
        spread = (first.T @ first + second.T @ second) / (2 * len(first))
        shared = (first.T @ second + second.T @ first) / (2 * len(first))
        agreement, directions = eigh(shared, spread + _GIST_RIDGE * np.eye(len(spread)))
        gist: Array = (directions * agreement)[:, -_GIST_WIDTH:].astype(np.float32)
        return gist


def _sparse(rows: list[Array]) -> csr_array:
    columns, ends = np.concatenate(rows), np.cumsum([0, *map(len, rows)])
    return csr_array((np.ones(len(columns), np.float32), columns, ends), shape=(len(rows), GRAMS))


def _normalised(rows: csr_array) -> csr_array:
    lengths = np.sqrt((rows * rows).sum(axis=1)) + 1e-3
    return csr_array(rows * (_GRAM_SCALE / lengths)[:, None], dtype=np.float32)
