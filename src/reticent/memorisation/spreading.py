"""An audit's scores, from a cluster's workers."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import chain
from typing import TYPE_CHECKING

from reticent.engine import LocalModel, Progress
from reticent.memorisation.samples import Sample, batches
from reticent.memorisation.scores import Score, scores
from reticent.memorisation.suppression import Suppression

if TYPE_CHECKING:
    from reticent.cluster.workers import Workers

SHARD_BATCHES = 4


def spread_scores(
    workers: "Workers",
    edit: Suppression | None,
    model: LocalModel,
    samples: Sequence[Sample],
    draws: int,
    progress: Progress,
) -> list[Score]:
    """As `scores`. A shard is a run of its batches, so each sample is padded and rounded as it is there."""
    cut = list(batches(samples))
    places = [list(chain(*cut[at : at + SHARD_BATCHES])) for at in range(0, len(cut), SHARD_BATCHES)]
    shards = [[samples[place] for place in own] for own in places]
    found: dict[int, Score] = {}
    progress("Scoring", 0, len(samples))
    for at, scored in workers.spread(partial(_scorer, edit, draws), shards):
        found.update(zip(places[at], scored, strict=True))
        progress("Scoring", len(found), len(samples))
    return [found[place] for place in range(len(samples))]


def _scorer(edit: Suppression | None, draws: int, model: LocalModel) -> Callable[[list[Sample]], list[Score]]:
    if edit:
        edit.impose(model)
    return lambda shard: scores(model, shard, draws)
