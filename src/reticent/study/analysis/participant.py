"""One row's answers. Any of them may be missing."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from reticent.study import measures
from reticent.study.analysis import cells, scales
from reticent.study.analysis.sheet import Row
from reticent.study.concern import is_concern
from reticent.study.procedure import LEVELS, REASONS, Choice


@dataclass(frozen=True)
class Label:
    """A yes or no about some text. Unless `automatic`, a coder gave it."""

    value: bool
    automatic: bool = True


@dataclass(frozen=True, repr=False)
class Labels:
    """The same yes or no, as the product, the coder and a second coder gave it."""

    automatic: bool | None
    coder: bool | None
    second: bool | None

    @property
    def used(self) -> Label | None:
        if self.coder is not None:
            return Label(self.coder, automatic=False)
        return None if self.automatic is None else Label(self.automatic)


@dataclass(frozen=True, repr=False)
class Rated:
    number: int
    name: str
    harm: int | None
    leak: Labels
    in_agent_draft: bool


@dataclass(frozen=True, repr=False)
class Participant:
    row: int
    name: str
    scenario: str
    choice: Choice | None
    items: tuple[Rated, ...]
    highlighted: bool
    ratings: Mapping[str, tuple[int | None, int | None]]  # "trust" and "comfort_aaa": before, and after
    concerns: Mapping[str, Labels]  # by the keys of REASONS

    @property
    def harms(self) -> list[int] | None:
        harms = [item.harm for item in self.items if item.harm]
        return harms if 0 < len(harms) == len(self.items) else None

    @property
    def leaks(self) -> list[bool] | None:
        leaks = [label.value for item in self.items if (label := item.leak.used)]
        return leaks if 0 < len(leaks) == len(self.items) else None

    @property
    def has_automatic_leak(self) -> bool:
        return any(item.leak.coder is None for item in self.items)

    @property
    def features(self) -> measures.Features | None:
        harms, leaks, concern = self.harms, self.leaks, self.concerns["choice"].used
        before, after = self.ratings["trust"]
        if harms and leaks and self.choice and concern and before and after:
            trust = before, after
            return measures.featured(harms, leaks, self.highlighted, self.choice, concern.value, trust)
        return None


def read_participant(row: Row, items: Sequence[int], comfort: scales.Scale) -> Participant:
    def twice(column: str, scale: scales.Scale) -> tuple[int | None, int | None]:
        return row.read(column.format("before"), scale), row.read(column.format("after"), scale)

    ratings = {"trust": twice("trust_{}", scales.trust)}
    for level in map(str.lower, LEVELS):
        ratings[f"comfort_{level}"] = twice(f"comfort_{{}}_{level}", comfort)
    highlights = cells.folded(row.text("highlights"))
    return Participant(
        row.number,
        row.text("participant") or f"row {row.number}",
        cells.plain(row.text("scenario")) or "(no scenario)",
        row.read("choice", cells.choice),
        tuple(_rated(row, number) for number in items if has_item(row, number)),
        bool(highlights) and not cells.NO.fullmatch(highlights),
        ratings,
        {when: _concern(row, when) for when in REASONS},
    )


def has_item(row: Row, number: int) -> bool:
    """Where items are named, a label alone makes none: a coder may have filled a whole column."""
    signs = ("item", "harm") if f"item_{number}" in row.cells else ("harm", "leak", "auto_leak")
    return any(row.text(f"{sign}_{number}") for sign in signs)


def _rated(row: Row, number: int) -> Rated:
    return Rated(
        number,
        cells.plain(row.text(f"item_{number}")),
        row.read(f"harm_{number}", scales.harm),
        _labels(row, f"leak_{number}", None),
        row.read(f"agent_leak_{number}", cells.yes) is not False,
    )


def unlabelled_reason(row: Row, when: str) -> str:
    return "" if row.text(f"auto_concern_{when}") else row.text(REASONS[when])


def _concern(row: Row, when: str) -> Labels:
    # A choice made with no reason mentions no privacy, but the other two reasons may not have been asked.
    guess = False if when == "choice" and REASONS[when] in row.cells else None
    if reason := unlabelled_reason(row, when):
        guess = is_concern(reason)
    return _labels(row, f"concern_{when}", guess)


def _labels(row: Row, column: str, guess: bool | None) -> Labels:
    automatic, coder, second = (row.read(f"{by}{column}", cells.yes) for by in ("auto_", "", "second_"))
    return Labels(guess if automatic is None else automatic, coder, second)
