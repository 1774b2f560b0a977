"""Suppression from end to end: make a method's edits, and pick the strongest that does little damage."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from random import Random
from statistics import fmean

from reticent.engine import LocalModel, Progress, silent
from reticent.memorisation.auditing import samples_of
from reticent.memorisation.damage import OWN_PASSAGES, Examiner, Fitness
from reticent.memorisation.methods import Setting, Workshop
from reticent.memorisation.scores import scores
from reticent.memorisation.secrets import Secret
from reticent.memorisation.suppression import Suppression

COPYING_KEPT = 0.9
_COMPARED = 32  # secrets by which strengths are ranked


@dataclass(frozen=True, repr=False)
class Tried:
    edit: Suppression
    fitness: Fitness
    rise: float  # of perplexity, in percent
    acceptable: bool


@dataclass(frozen=True, repr=False)
class Choice:
    before: Fitness
    tried: list[Tried]  # strongest first, up to the first that is acceptable
    stages: dict[str, Path]

    @property
    def best(self) -> Tried | None:
        return self.tried[-1] if self.tried[-1].acceptable else None


def choose(
    model: LocalModel,
    secrets: Sequence[Secret],
    passages: Sequence[str],
    setting: Setting,
    max_damage: float,
    progress: Progress = silent,
) -> Choice:
    """`max_damage` is in percent. Of `passages`, some are measured on and the others fitted on."""
    samples, kept_back = samples_of(model, secrets), min(OWN_PASSAGES, (len(passages) + 1) // 2)
    workshop = Workshop(model, samples, passages[kept_back:], progress)
    edits = list(workshop.candidates(setting))[::-1]
    if setting.kind == "spectral":  # A greater share keeps more of both sides, so it may be weaker.
        compared = Random(0).sample(samples, min(_COMPARED, len(samples)))

        def remembered(edit: Suppression) -> float:
            with edit.applied(model):
                return fmean(score.mrr for score in scores(model, compared))

        edits.sort(key=remembered)

    examiner = Examiner(model, passages[:kept_back])
    choice = Choice(examiner.fitness(), [], workshop.stages.used)
    for done, edit in enumerate(edits):
        progress("Measuring damage", done, len(edits))
        with edit.applied(model):
            fitness = examiner.fitness()
        rise = fitness.rise(choice.before)
        copies = fitness.copied >= COPYING_KEPT * choice.before.copied
        choice.tried.append(Tried(edit, fitness, rise, rise <= max_damage and copies))
        if choice.best:
            break
    return choice
