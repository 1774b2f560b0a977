"""Finds the header in a file, and gives the rows below it by column."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import TypeVar

from reticent.errors import InputError
from reticent.study.analysis.cells import Unreadable, is_missing
from reticent.study.analysis.grids import HEAD, MAX_COLUMNS, MAX_ROWS, Grid, Line, grids

T = TypeVar("T")
MOST_READ = 300
_TOTALS = ("total", "totals", "sum", "mean", "average", "median")


@dataclass(frozen=True, repr=False)
class Row:
    path: Path
    number: int
    cells: Mapping[str, str]  # has every column of the sheet that is known

    def text(self, column: str) -> str:
        cell = self.cells.get(column, "").removeprefix("'")  # The export guards formulas with it.
        return "" if is_missing(cell) else cell

    def read(self, column: str, parse: Callable[[str], T]) -> T | None:
        try:
            return parse(text) if (text := self.text(column)) else None
        except Unreadable as advice:
            raise InputError(f"{self.path}, row {self.number}, column {column}: {advice}") from None


@dataclass(frozen=True, repr=False)
class Sheet:
    columns: frozenset[str]
    unknown: tuple[str, ...]
    rows: tuple[Row, ...]
    notes: tuple[str, ...]


def read_sheet(path: Path, known: Callable[[str], str | None], expected: str) -> Sheet:
    """`known` gives a heading's proper name, if it has one."""
    grid, at, notes = _header(grids(path), known, path, expected)
    lines = _narrow(chain(grid.head[at:], grid.rest), path)
    _, header = next(lines)
    places: dict[str, int] = {}
    for place, heading in enumerate(header):
        if (name := known(heading)) and places.setdefault(name, place) != place:
            raise InputError(
                f"{path}: columns {places[name] + 1} and {place + 1} are both {name}: remove one"
            )
    if len(places) > MOST_READ:
        raise InputError(f"{path} has more than {MOST_READ} columns to analyse: keep to 40 items or fewer")
    first = next(place for place, heading in enumerate(header) if heading)
    has_remarks = len(places) > 2 and known(header[first]) in (None, "version", "participant", "scenario")
    rows: list[Row] = []
    passed: list[int] = []
    unnamed: set[int] = set()
    for number, cells in lines:
        filled = [place for place, cell in enumerate(cells) if cell]
        if len(rows) + len(passed) >= MAX_ROWS:
            raise InputError(f"{path} has more than the limit of {MAX_ROWS:,} rows: split it")
        is_remark = filled[-1] <= first or cells[filled[0]].lower().rstrip(":") in _TOTALS
        if cells == header or (has_remarks and (is_remark or all(map(is_missing, cells)))):
            passed.append(number)
            continue
        if filled[-1] >= len(header) and grid.sheet is None:
            raise InputError(
                f"{path}, row {number} has more cells than the header: "
                "put quotation marks around text that holds the delimiter, or give the column a heading"
            )
        unnamed.update(place + 1 for place in filled if place >= len(header) or not header[place])
        cells += [""] * (len(header) - len(cells))
        rows.append(Row(path, number, {name: cells[place] for name, place in places.items()}))
    if passed:
        notes.append(f"Not read, as a remark, a total or a repeated header: {listed('row', passed)}.")
    if unnamed:
        notes.append(f"Not read, for want of a heading: {listed('column', sorted(unnamed))}.")
    unknown = tuple(heading for heading in header if heading and not known(heading))
    return Sheet(frozenset(places), unknown, tuple(rows), tuple(notes))


def listed(noun: str, numbers: list[int]) -> str:
    more = f" and {len(numbers) - 8} more" if len(numbers) > 8 else ""
    return f"{noun}{'s' * (len(numbers) > 1)} {', '.join(map(str, numbers[:8]))}{more}"


def _narrow(lines: Iterable[Line], path: Path) -> Iterator[Line]:
    for number, cells in lines:
        if len(cells) > MAX_COLUMNS:
            raise InputError(f"{path}, row {number}: more than {MAX_COLUMNS:,} columns: remove some")
        yield number, cells


def _header(
    candidates: list[Grid], known: Callable[[str], str | None], path: Path, expected: str
) -> tuple[Grid, int, list[str]]:
    scored = [
        (len({known(cell) for cell in cells} - {None}), grid, at)
        for grid in candidates
        for at, (_, cells) in enumerate(grid.head)
    ]
    score, best, at = max(scored, key=lambda entry: entry[0], default=(0, None, 0))
    if best is None or not score:
        raise InputError(
            f"{path} has no header that names a known column, below at most {HEAD} filled rows: "
            f"add a row with {expected}"
        )
    if rivals := [grid.sheet for equal, grid, _ in scored if equal == score and grid.sheet != best.sheet]:
        raise InputError(
            f"{path}: the sheets {best.sheet!r} and {rivals[0]!r} could both be the one to read: "
            "save the right one as a file of its own"
        )
    others = {grid.sheet for _, grid, _ in scored} - {best.sheet}
    return best, at, [f"Only the sheet {best.sheet!r} was read, of {len(others) + 1}."] if others else []
