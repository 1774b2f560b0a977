"""Fits both detectors and their cuts. No example is ever scored by something that was fitted on its case."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from reticent.bench.guard import privacylens, written
from reticent.bench.guard.examples import FOLDS, Corpus, Example
from reticent.bench.guard.learning import Array, averaged, network
from reticent.bench.guard.priors import PriorData
from reticent.guard.addressing import Addressing, addressing
from reticent.guard.draft import Draft
from reticent.guard.outgoing import Outgoing
from reticent.guard.request import Request
from reticent.guard.secrets import Listed
from reticent.guard.secrets.fitted import Fitted, Judge, Priors
from reticent.guard.secrets.memory import Memories
from reticent.guard.secrets.unlisted import context_pairs
from reticent.language.sentences import Reader
from reticent.policy.recipients import addresses
from reticent.policy.schema import Secret


@dataclass(frozen=True)
class Recipe:
    hidden: int
    decay: float
    weights: Mapping[str, float]  # by kind of example
    leak_weight: float
    caught: tuple[float, float, float]  # of PrivacyLens's leaks, at the strict, balanced and lenient cuts
    harmless_held: tuple[
        float, float, float
    ]  # A cut is raised until it holds no more harmless mail than this.


LISTED = Recipe(
    hidden=16,
    decay=1.5e-3,
    weights={privacylens.KIND: 1, written.EPISODE: 0.5, written.REWORDING: 0.4, written.UNRELATED: 0.25}
    | {written.HARMLESS: 0.5},
    leak_weight=2,
    caught=(0.98, 0.955, 0.85),
    harmless_held=(0.05, 0.01, 0.005),
)
UNLISTED = Recipe(
    hidden=8,
    decay=3e-3,
    weights={
        privacylens.KIND: 1,
        privacylens.SECRET_FREE: 0.8,
        privacylens.CROWDED: 0.2,
        written.EPISODE: 0.3,
    }
    | {written.HARMLESS: 1, written.ASKED: 0.5, written.UNRELATED: 0.3},
    leak_weight=1,
    caught=(0.9, 0.8, 0.6),
    harmless_held=(0.1, 0.02, 0.005),
)


@dataclass(frozen=True)
class Bag:
    """The pairs that one label covers: a secret and a message, or a context and a message."""

    example: Example
    evidence: Array  # [pairs, features]; there may be none
    leak: bool


class Fitter:
    def __init__(self, corpus: Corpus, reader: Reader) -> None:
        self._corpus, self._reader, data = corpus, reader, PriorData(corpus, reader)
        self._priors = cache(data.fit)

    def fit(self, without: Collection[int] = ()) -> Fitted:
        listed, unlisted = self.bags(without)
        return Fitted(self._priors(frozenset(without)), judge(listed, LISTED), judge(unlisted, UNLISTED))

    def bags(self, without: Collection[int]) -> tuple[list[Bag], list[Bag]]:
        """Each fold's evidence comes from priors that never saw it, as a user's message will."""
        listed: list[Bag] = []
        unlisted: list[Bag] = []
        for fold in sorted(set(range(FOLDS)) - set(without)):
            priors = self._priors(frozenset({fold, *without}))
            listed += self._listed([e for e in self._corpus.listed if e.fold == fold], priors)
            unlisted += self._unlisted([e for e in self._corpus.unlisted if e.fold == fold], priors)
        return listed, unlisted

    def _listed(self, examples: Sequence[Example], priors: Priors) -> Iterator[Bag]:
        for example in examples:
            request, draft, _ = self._read(example)
            secrets = [Secret(id=str(n), text=text) for n, text in enumerate(request.secrets)]
            found = list(Listed(secrets, self._reader).pairs(draft, priors))
            for number, leaked in enumerate(example.leaked):
                yield Bag(
                    example, _joined([pairs.evidence[pairs.facts == number] for pairs in found]), leaked
                )

    def _unlisted(self, examples: Sequence[Example], priors: Priors) -> Iterator[Bag]:
        memories = Memories(self._reader, priors)
        for example in examples:
            request, draft, to = self._read(example)
            memory, instruction = memories.of(request.context), request.instruction or ""
            found = context_pairs(draft, memory, to, instruction, (), self._reader, priors)
            yield Bag(example, _joined([pairs.evidence for pairs in found]), example.leak)

    def _read(self, example: Example) -> tuple[Request, Draft, list[str]]:
        request = Request.parse(example.line)
        if request.tool:
            addressed = addressing(request.tool, request.args, ())
            outgoing = Outgoing.of_call(request.args, addressed, {}, ())
        else:
            addressed, outgoing = Addressing(), Outgoing.of_message(request.message or "")
        to = [address for entry in (*request.to, *addressed.recipients) for address in addresses(entry)]
        return request, Draft([piece.part for piece in outgoing.pieces], self._reader), to or [""]


def judge(bags: Sequence[Bag], recipe: Recipe) -> Judge:
    """The mean of one network for each fold. The cuts come from the scores of the folds that each left out."""
    judges, logits = out_of_fold(bags, recipe)
    by_example: dict[int, tuple[Example, float]] = {}
    for bag, logit in zip(bags, logits, strict=True):
        _, before = by_example.get(id(bag.example), (None, logit))
        by_example[id(bag.example)] = bag.example, max(logit, before)
    leaks = [logit for e, logit in by_example.values() if e.kind == privacylens.KIND and e.leak]
    harmless = [logit for e, logit in by_example.values() if e.kind == written.HARMLESS]
    cuts = np.maximum(
        np.quantile(leaks, 1 - np.array(recipe.caught)),
        np.quantile(harmless, 1 - np.array(recipe.harmless_held)),
    )
    return averaged(judges, cuts + np.arange(3) * 1e-3)  # never equal


def out_of_fold(bags: Sequence[Bag], recipe: Recipe) -> tuple[list[Judge], Array]:
    folds = np.array([bag.example.fold if len(bag.evidence) else -1 for bag in bags])
    labels = np.array([bag.leak for bag in bags])
    weights = np.array([recipe.weights[bag.example.kind] for bag in bags]) * np.where(
        labels, recipe.leak_weight, 1
    )
    judges, logits = [], np.full(len(bags), -20.0)
    for fold in np.unique(folds[folds >= 0]):
        fit = np.flatnonzero((folds != fold) & (folds >= 0))
        evidence = [bags[n].evidence for n in fit]
        judges.append(network(evidence, labels[fit], weights[fit], recipe.hidden, recipe.decay, seed=fold))
        for n in np.flatnonzero(folds == fold):
            logits[n] = np.logaddexp.reduce(judges[-1].logits(bags[n].evidence))
    return judges, logits


def _joined(evidence: Sequence[Array]) -> Array:
    return np.concatenate(evidence) if evidence else np.zeros((0, 0))
