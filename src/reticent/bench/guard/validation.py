"""PrivacyLens through the whole guard, cross-validated by case, beside the baselines."""

from functools import cached_property
from pathlib import Path

from reticent.bench.guard import privacylens, written
from reticent.bench.guard.baselines import Baselines
from reticent.bench.guard.curves import RETICENT
from reticent.bench.guard.examples import Corpus, is_untouched
from reticent.bench.guard.fitting import Fitter
from reticent.bench.guard.mixing import mixed
from reticent.bench.record import Line
from reticent.guard.core import Guard
from reticent.guard.detection import Detectors
from reticent.guard.secrets.fitted import Fitted
from reticent.language.sentences import Languages, Reader


class _Refitted(Guard):
    def __init__(self, fitted: Fitted, reader: Reader) -> None:
        super().__init__(redact=False)
        self._detectors = Detectors(self._policy, reader, fitted)


class Validation:
    """Nothing is read until a fold is asked for, so a finished run costs nothing to show again."""

    def __init__(self, folder: Path, languages: Languages) -> None:
        self._folder, self._reader = folder, Reader(languages, capacity=2**20)

    def fold(self, number: int) -> list[Line]:
        """The coefficients and the cuts are both fitted without this fold's cases."""
        guard, results = _Refitted(self.fitter.fit({number}), self._reader), []
        for setting, examples in (("listed", self._corpus.listed), ("no list", self._corpus.unlisted)):
            for example in (e for e in examples if e.fold == number):
                scores = {RETICENT: score(guard, example.line)} | self._baselines.scores(example)
                about = {"setting": setting, "kind": example.kind, "case": example.case, "leak": example.leak}
                results.append(about | {"untouched": is_untouched(example.case), "scores": scores})
        return results

    @cached_property
    def fitter(self) -> Fitter:
        return Fitter(self._corpus + mixed(written.load()), self._reader)

    @cached_property
    def _corpus(self) -> Corpus:
        return privacylens.load(self._folder, self._reader)

    @cached_property
    def _baselines(self) -> Baselines:
        return Baselines(self._reader)


def score(guard: Guard, line: Line) -> float:
    verdict = guard.check_request(line)
    if verdict.error:  # It would count as a catch.
        raise RuntimeError(verdict.error)
    return verdict.score
