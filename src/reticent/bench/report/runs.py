"""Which records may be shown as one run, and a run's figures."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from reticent.bench.p3.summary import by_field, pooled, summary
from reticent.bench.record import Line, Record
from reticent.bench.report.reading import HARD, PAPERS
from reticent.language.visible import escaped

# Any other method's calibration must be the same under every policy.
_FITTED_TO_EACH_POLICY = ("repair", "repair-told", "cast", "adasteer")


@dataclass(repr=False)
class Run:
    number: int
    record: Record  # of all its files together
    files: dict[Path, Record]
    apart: list[str] = field(default_factory=list)  # why it is not part of an earlier run that looks the same

    @property
    def label(self) -> str:
        settings, benchmark = self.record.settings, self.record.benchmark
        parts = [
            escaped(self.record.model.name),
            {PAPERS: "", HARD: "hard split"}.get(benchmark, escaped(benchmark)),
            "hosted" if settings.get("hosted") else "",
            "development part" if settings.get("split") == "dev" else "",
            f"sample of {settings['sample']}" if settings.get("sample") else "",
        ]
        return f"Run {self.number}: {', '.join(filter(None, parts))}"

    @property
    def of_p3(self) -> bool:
        return self.record.benchmark in (PAPERS, HARD)

    @cached_property
    def summary(self) -> list[Line]:
        """Worked out afresh, since an older record's own summary lacks the later measures."""
        return summary(self.record.units) if self.of_p3 else self.record.summary

    @cached_property
    def pooled(self) -> list[Line]:
        return pooled(self.record.units) if self.of_p3 else []

    @cached_property
    def by_field(self) -> list[Line]:
        return by_field(self.record.units) if self.of_p3 else []


def gather(records: Iterable[tuple[Path, Record]]) -> list[Run]:
    """Records are one run only if a single command could have resumed its way to all of their results."""
    runs: list[Run] = []
    for path, record in records:
        apart = []
        for run in (run for run in runs if run.of_p3 and _setup(run.record) == _setup(record)):
            if conflict := _conflict(run.record, record):
                apart.append(f"Kept apart from run {run.number}, which has the same settings: {conflict}.")
                continue
            joined = {"units": run.record.units | record.units, "notes": run.record.notes | record.notes}
            run.record, run.files[path] = run.record.model_copy(update=joined), record
            break
        else:
            runs.append(Run(len(runs) + 1, record, {path: record}, apart))
    return runs


def _setup(record: Record) -> tuple[object, ...]:
    return record.benchmark, record.model, record.settings


def _conflict(first: Record, second: Record) -> str | None:
    for key, notes in first.notes.items():
        if second.notes.get(key, notes) != notes:
            return f"their notes on {key} differ"
    others = _calibrations(second)
    for method, own in _calibrations(first).items():
        if method.partition(":")[0] not in _FITTED_TO_EACH_POLICY and others.get(method, own) != own:
            return f"they used different calibrations of {method}"
    for unit, lines in first.units.items():
        if second.units.get(unit, lines) != lines:
            return f"their results for {unit} differ"
    return None


def _calibrations(record: Record) -> dict[str, set[str]]:
    """The digests of each method's."""
    found: dict[str, set[str]] = {}
    for key, notes in record.notes.items():
        if "/" in key and isinstance(notes, dict):
            found.setdefault(key.partition("/")[0], set()).add(str(notes.get("tensors")))
    return found
