"""A run's batches on a cluster. Each is one shard, so the prompts of one profile and policy stay together."""

import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from reticent.bench.p3 import entrants
from reticent.bench.p3.batches import Lines, Work, run_batch
from reticent.bench.p3.entrants import Entrant
from reticent.bench.p3.trials import Trial
from reticent.bench.p3.writers import LocalWriter
from reticent.engine import LocalModel
from reticent.language.prompt import Template
from reticent.steering import Calibration, SteeredModel

if TYPE_CHECKING:
    from reticent.cluster.workers import Workers

_Shard = list[tuple[str, int, Sequence[Trial]]]  # each unit's key, its entry's place, and its trials


@dataclass(frozen=True)
class _Entry:
    """An entrant without its model. The calibration goes with it, so the nodes need no copy of the file."""

    name: str
    wording: int
    method: str | None
    calibration: Calibration | None

    @classmethod
    def of(cls, work: Work) -> "_Entry":
        steered = work.entrant.model
        method, fitted = (steered.name, steered.calibration) if steered else (None, None)
        return cls(work.method, work.entrant.wording, method, fitted)

    def entrant(self, model: LocalModel, template: Template) -> Entrant:
        with tempfile.TemporaryDirectory() as folder:
            path = None
            if self.calibration:
                self.calibration.save(path := Path(folder, "calibration.safetensors"))
            steered = SteeredModel(model, self.method, path) if self.method else None
        return entrants.named(self.name, template, self.wording, steered)


def spread_batches(
    workers: "Workers", batches: Sequence[Sequence[Work]], template: Template, hard: bool
) -> Iterator[tuple[int, Lines]]:
    entries = {id(work.entrant): _Entry.of(work) for batch in batches for work in batch}
    places = {entrant: place for place, entrant in enumerate(entries)}
    shards = [[(work.key, places[id(work.entrant)], work.trials) for work in batch] for batch in batches]
    return workers.spread(partial(_Runner, list(entries.values()), template, hard), shards)


class _Runner:
    def __init__(self, entries: list[_Entry], template: Template, hard: bool, model: LocalModel) -> None:
        self._writer, self._hard = LocalWriter(model), hard
        self._ready = [(entry.name, entry.entrant(self._writer.model, template)) for entry in entries]

    def __call__(self, shard: _Shard) -> Lines:
        batch = [Work(key, *self._ready[place], trials) for key, place, trials in shard]
        return run_batch(self._writer, batch, self._hard, lambda _: None)
