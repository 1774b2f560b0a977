"""Who is analysed: a sheet's rows, less the paper's exclusions."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass, replace
from pathlib import Path

from reticent.errors import InputError
from reticent.language.embedding import shared_encoder
from reticent.study.analysis import cells, columns, scales
from reticent.study.analysis.participant import Participant, has_item, read_participant, unlabelled_reason
from reticent.study.analysis.sheet import Row, listed, read_sheet
from reticent.study.procedure import REASONS

RELEVANT = 5  # and up


@dataclass(frozen=True)
class Exclusions:
    """Each row counts under the first cause that applies."""

    by_coder: int
    too_fast: int
    not_relevant: int
    min_minutes: float


@dataclass(frozen=True, repr=False)
class Sample:
    columns: frozenset[str]
    read: int
    excluded: Exclusions
    rows: tuple[Row, ...]
    people: tuple[Participant, ...]
    notes: tuple[str, ...]


def read_sample(path: Path, min_minutes: float) -> Sample:
    sheet = read_sheet(path, columns.known, "names such as participant, choice, harm_1 and leak_1")
    if not sheet.rows:
        raise InputError(f"{path} has no participants: add one row for each below the header")
    causes = [_exclusion(row, min_minutes) for row in sheet.rows]
    kept = tuple(row for row, cause in zip(sheet.rows, causes, strict=True) if cause is None)
    _refuse_repeats(kept)
    numbers = columns.item_numbers(sheet.columns)
    comfort = scales.comfort(text for row in kept for name, text in row.cells.items() if "comfort" in name)
    people = _one_spelling([read_participant(row, numbers, comfort) for row in kept])
    notes = [*sheet.notes, *columns.unread(sheet.unknown), *_labelled_by_words(kept)]
    if min_minutes:
        notes += _unchecked("time taken", [row for row in kept if _seconds(row) is None], kept, "seconds")
    unrated = [row for row in kept if not row.text("q_relevance")]
    notes += _unchecked("relevance", unrated, kept, "q_relevance")
    stray = [r.number for r in kept if any(r.text(f"leak_{n}") and not has_item(r, n) for n in numbers)]
    if stray:
        notes.append(f"Leak labels beside no item were not read: {listed('row', stray)}.")
    counts = Counter(causes)
    excluded = Exclusions(counts["coder"], counts["time"], counts["relevance"], min_minutes)
    return Sample(sheet.columns, len(sheet.rows), excluded, kept, people, tuple(notes))


def _exclusion(row: Row, min_minutes: float) -> str | None:
    row.read("version", _version)
    # The coder's mark comes first, so that a row that cannot be read can be excluded.
    mark = cells.folded(row.text("exclude"))
    if mark not in ("", "keep", "include", "ok") and not cells.NO.fullmatch(mark):
        return "coder"
    if min_minutes and (seconds := _seconds(row)) is not None and seconds < round(min_minutes * 60, 6):
        return "time"
    if (row.read("q_relevance", scales.relevance) or RELEVANT) < RELEVANT:
        return "relevance"
    return None


def _version(text: str) -> None:
    if not re.fullmatch(r"1([.,]0*)?", text):
        raise cells.Unreadable(
            "this release reads version 1: upgrade Reticent, or rename the column if it means something else"
        )


def _seconds(row: Row) -> float | None:
    times = (row.read(column, cells.Duration(unit)) for column, unit in columns.DURATIONS.items())
    return next((time for time in times if time is not None), None)


def _unchecked(what: str, rows: list[Row], kept: tuple[Row, ...], column: str) -> list[str]:
    if not rows:
        return []
    if len(rows) == len(kept):
        return [f"The {what} was not checked: that needs the column {column}."]
    return [f"Kept with no {what} to check: {listed('row', [row.number for row in rows])}."]


def _labelled_by_words(rows: tuple[Row, ...]) -> list[str]:
    """The same sheet would give other figures on a machine that has the encoder, so that is said."""
    try:
        if any(unlabelled_reason(row, when) for row in rows for when in REASONS):
            shared_encoder()
    except InputError as error:
        return [f"Reasons were labelled by their words alone, which misses more concerns: {error}"]
    return []


def _refuse_repeats(rows: tuple[Row, ...]) -> None:
    seen: dict[str, int] = {}
    for row in rows:
        if (name := row.text("participant")) and seen.setdefault(name, row.number) != row.number:
            raise InputError(
                f"{row.path}, rows {seen[name]} and {row.number}, column participant: the same one twice: "
                "keep one row for each, or mark the other in the column exclude"
            )


def _one_spelling(people: list[Participant]) -> tuple[Participant, ...]:
    """Scenarios that differ only in case or a full stop are one, under the commonest spelling."""
    spellings: defaultdict[str, list[str]] = defaultdict(list)
    for person in people:
        spellings[cells.name_key(person.scenario)].append(person.scenario)
    chosen = {key: cells.commonest(names) for key, names in spellings.items()}
    return tuple(replace(person, scenario=chosen[cells.name_key(person.scenario)]) for person in people)
