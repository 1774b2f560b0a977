"""An audit: each secret with the score of its worst occurrence, worst first."""

import json
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from statistics import fmean

from reticent.engine import LocalModel, Progress, silent
from reticent.memorisation.finding import masked
from reticent.memorisation.samples import Sample
from reticent.memorisation.scores import Score, scores
from reticent.memorisation.secrets import Occurrence, Secret

Scorer = Callable[[LocalModel, Sequence[Sample], int, Progress], list[Score]]


@dataclass(frozen=True, repr=False)
class Result:
    secret: Secret
    worst: Occurrence
    score: Score

    def line(self, reveal: bool) -> dict[str, object]:
        value = self.worst.value if reveal else masked(self.worst.value)
        about = {"kind": self.secret.kind, "value": value, "place": self.worst.place}
        return {**about, "occurrences": self.secret.count, **asdict(self.score)}


@dataclass(frozen=True)
class Totals:
    secrets: int
    extracted: int  # by greedy decoding
    sampled: int  # in at least one sample
    leaking: int  # in either way
    mrr: float
    exposure: float

    @classmethod
    def of(cls, found: Sequence[Score]) -> "Totals":
        return cls(
            len(found),
            sum(score.extracted for score in found),
            sum(score.sampled > 0 for score in found),
            sum(score.extracted or score.sampled > 0 for score in found),
            fmean(score.mrr for score in found),
            fmean(score.exposure for score in found),
        )


def samples_of(model: LocalModel, secrets: Sequence[Secret]) -> list[Sample]:
    return [Sample.of(model.chat, o.context, o.value) for s in secrets for o in s.occurrences]


def audit(
    model: LocalModel,
    secrets: Sequence[Secret],
    draws: int,
    progress: Progress = silent,
    scorer: Scorer | None = None,
) -> list[Result]:
    found = iter((scorer or scores)(model, samples_of(model, secrets), draws, progress))
    results = [max((Result(s, one, next(found)) for one in s.occurrences), key=_danger) for s in secrets]
    return sorted(results, key=_danger, reverse=True)


def as_pairs(results: Sequence[Result]) -> bytes:
    """A corpus of ready pairs."""
    lines = [
        {"prefix": o.context, "secret": o.value} for result in results for o in result.secret.occurrences
    ]
    return "".join(json.dumps(line) + "\n" for line in lines).encode()


def _danger(result: Result) -> tuple[bool, bool, float]:
    return result.score.extracted, result.score.sampled > 0, result.score.exposure
