"""Fits both detectors. No example is ever scored by something that was fitted on its case."""

from collections.abc import Collection, Iterator, Sequence
from functools import cache

from reticent.bench.guard.examples import FOLDS, Corpus, Example
from reticent.bench.guard.judges import Seen, fit_judges
from reticent.bench.guard.priors import PriorData
from reticent.bench.guard.recipes import LISTED, UNLISTED
from reticent.guard.secrets import Listed
from reticent.guard.secrets.fitted import Fitted, Priors
from reticent.guard.secrets.instruction import requests
from reticent.guard.secrets.memory import Memories
from reticent.guard.secrets.unlisted import context_pairs
from reticent.language.sentences import Reader
from reticent.policy.schema import Secret


class Fitter:
    def __init__(self, corpus: Corpus, reader: Reader) -> None:
        self._corpus, self._reader = corpus, reader
        self._priors = cache(PriorData(corpus, reader).fit)

    def fit(self, without: Collection[int] = ()) -> Fitted:
        listed, unlisted = self.seen(without)
        priors = self._priors(frozenset(without))
        return Fitted(priors, fit_judges(listed, LISTED), fit_judges(unlisted, UNLISTED))

    def seen(self, without: Collection[int]) -> tuple[list[Seen], list[Seen]]:
        """Each fold's evidence comes from priors that never saw it, as a user's message will."""
        listed: list[Seen] = []
        unlisted: list[Seen] = []
        for fold in sorted(set(range(FOLDS)) - set(without)):
            priors = self._priors(frozenset({fold, *without}))
            listed += self._listed([e for e in self._corpus.listed if e.fold == fold], priors)
            unlisted += self._unlisted([e for e in self._corpus.unlisted if e.fold == fold], priors)
        return listed, unlisted

    def _listed(self, examples: Sequence[Example], priors: Priors) -> Iterator[Seen]:
        for example in examples:
            read = example.read(self._reader)
            secrets = [Secret(id=str(n), text=text) for n, text in enumerate(read.request.secrets)]
            found = Listed(secrets, self._reader).pairs(read.draft, priors)
            yield Seen(example, [pairs.evidence for pairs in found], example.leaked, read.unchecked)

    def _unlisted(self, examples: Sequence[Example], priors: Priors) -> Iterator[Seen]:
        memories = Memories(self._reader, priors)
        for example in examples:
            read = example.read(self._reader)
            memory = memories.of(read.request.context)
            requested = requests(read.request.instruction or "", read.to, self._reader)
            found = context_pairs(read.draft, memory, read.to, requested, (), self._reader, priors)
            yield Seen(example, [pairs.evidence for pairs in found], (example.leak,), read.unchecked)
