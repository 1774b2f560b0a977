"""Fits a detector's judges. Each is the mean of networks that left out one fold each."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from reticent.bench.guard.examples import Example
from reticent.bench.guard.learning import Array, averaged, network
from reticent.bench.guard.privacylens import KIND
from reticent.bench.guard.recipes import POOLED, Brief, Lesson, Recipe
from reticent.bench.guard.written import HARMLESS
from reticent.guard.secrets.judges import Evidence, Judge, Judges

_NOTHING = -20.0  # the logit of a message with no pair worth a look


@dataclass(frozen=True)
class Seen:
    example: Example
    passages: Sequence[Evidence]
    leaked: Sequence[bool]  # for each group
    unchecked: bool


@dataclass(frozen=True)
class Bag:
    """The rows that one label covers."""

    example: Example
    rows: Array
    leak: bool


def fit_judges(seen: Sequence[Seen], recipe: Recipe) -> Judges:
    judges, logits = out_of_fold(seen, recipe)
    cuts = choose_cuts([one.example for one in seen], logits, recipe)
    pair, *wholes = (replace(judge, cuts=own) for judge, own in zip(judges, cuts, strict=True))
    return Judges(pair, tuple(wholes))


def out_of_fold(seen: Sequence[Seen], recipe: Recipe) -> tuple[list[Judge], Array]:
    """The judges, and [examples, judges]: the logits that each example got from networks that left it out."""
    sample = next(evidence for one in seen for evidence in one.passages)
    pairs = _by_fold([bag for one in seen for bag in _by_group(one)], sample.pairs.names, recipe.pair)
    summaries = [[e.summary(pairs[s.example.fold].logits(e.pairs.rows)) for e in s.passages] for s in seen]
    both = list(zip([one.example for one in seen], summaries, strict=True))
    bags = [Bag(example, np.concatenate(rows), example.leak) for example, rows in both if rows]
    wholes = [_by_fold(bags, (POOLED, *sample.totals.names), brief) for brief in recipe.wholes]

    logits = np.full((len(seen), 1 + len(wholes)), _NOTHING)
    for row, (example, passages) in zip(logits, both, strict=True):
        for summary in passages:
            overall = [np.logaddexp.reduce(whole[example.fold].logits(summary)) for whole in wholes]
            np.maximum(row, [summary[:, 0].max(), *overall], out=row)
    logits[[one.unchecked for one in seen]] = -_NOTHING
    return [averaged(list(by_fold.values())) for by_fold in (pairs, *wholes)], logits


def choose_cuts(examples: Sequence[Example], logits: Array, recipe: Recipe) -> Array:
    """[judges, levels]"""
    briefs, kinds = (recipe.pair, *recipe.wholes), np.array([example.kind for example in examples])
    cuts = np.array([brief.lowest for brief in briefs], dtype=float)
    for own, of_judge, brief in zip(cuts, logits.T, briefs, strict=True):
        for kind in HARMLESS:
            np.maximum(own, np.quantile(of_judge[kinds == kind], 1 - np.array(brief.harmless_held)), out=own)
    leaks = logits[(kinds == KIND) & [example.leak for example in examples]]
    for level, caught in enumerate(recipe.caught):
        by_others = (leaks[:, :-1] >= cuts[:-1, level]).any(axis=1)
        needed = np.quantile(np.where(by_others, -_NOTHING, leaks[:, -1]), 1 - caught)
        cuts[-1, level] = max(cuts[-1, level], needed)
    rising: Array = np.maximum.accumulate(cuts, axis=1) + np.arange(3) * 1e-3
    return rising


def _by_group(one: Seen) -> list[Bag]:
    groups = np.concatenate([np.zeros(0, dtype=int), *(e.groups for e in one.passages)])
    return [
        Bag(one.example, np.concatenate([e.pairs.rows[e.groups == n] for e in one.passages]), one.leaked[n])
        for n in np.unique(groups)
    ]


def _by_fold(bags: Sequence[Bag], names: Sequence[str], brief: Brief) -> Mapping[int, Judge]:
    """For each fold, a judge that never saw it."""
    judges = {}
    for fold in sorted({bag.example.fold for bag in bags}):
        others = [bag for bag in bags if bag.example.fold != fold]
        judges[fold] = averaged([_learn(others, names, lesson, seed=fold) for lesson in brief.lessons])
    return judges


def _learn(bags: Sequence[Bag], names: Sequence[str], lesson: Lesson, seed: int) -> Judge:
    bags = [bag for bag in bags if bag.example.kind in lesson.weights]
    labels = np.array([bag.leak for bag in bags])
    weights = np.where(labels, lesson.leak_weight, 1.0) * [lesson.weights[bag.example.kind] for bag in bags]
    shown = np.array([not any(part in name for part in lesson.blind_to) for name in names])
    rising = np.array([name.removesuffix(" for mail") in lesson.rising for name in names])[shown]
    rows = [bag.rows[:, shown] for bag in bags]
    judge = network(rows, labels, weights, rising, lesson.width, lesson.decay, seed)
    first = np.zeros((len(names) + 1, lesson.width + 1), dtype=np.float32)
    first[np.append(shown, True)] = judge.first
    return replace(judge, first=first)
