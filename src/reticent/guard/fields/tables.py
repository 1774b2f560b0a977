"""Reads tables in HTML, Markdown and CSV: what a cell is filed under, and whom its record is about."""

import re
from bisect import bisect_right
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import groupby

from reticent.guard.arguments import is_name_heading
from reticent.guard.fields.persons import Person, follow
from reticent.guard.fields.words import is_first_name, spaced, words
from reticent.language.fields.kinds import stems
from reticent.language.readable import Readable
from reticent.language.rewriting import Span

_TAG = re.compile(r"<(/?)(table|dl|tr|t[dh]|d[td])(?=[\s>])[^<>]*+>", re.IGNORECASE)
_CELLS = {mark: re.compile(rf'(?:^|[{mark}])( *+"(?:[^"]|"")*+" *+|[^{mark}]*+)') for mark in "|\t;,"}
_RULE = re.compile(r"[\s|:+=-]*")
_HEADERS = 3  # A title or a line of prose may stand above the header.
_LONGEST = 200  # of a heading or a name

Rows = list[list[Span]]
Names = Collection[frozenset[str]]


@dataclass(frozen=True)
class Filing:
    """One way to read a cell. `shared` is whether the table has other records too."""

    cell: Span
    heading: str
    person: Person
    shared: bool


class Table:
    def __init__(self, text: str, rows: Rows, owner: Collection[str]) -> None:
        self._text, self._rows, self._owner = text, rows, owner
        self._shown: dict[Span, str] = {}
        self._name_columns: dict[int, int | None] = {}

    def filings(self, row: int, column: int, names: Names) -> Iterator[Filing]:
        """Under its column's header, then beside its row's label."""
        rows, cells = self._rows, self._rows[row]
        for top, header in enumerate(rows[: min(row, _HEADERS)]):
            if len(header) == len(cells) and self._may_name(header[column], names):
                if top not in self._name_columns:
                    self._name_columns[top] = self._names_at(header)
                named = self._name_columns[top]
                person = self._person(cells[named or 0], named is not None)
                yield Filing(cells[column], self._read(header[column]), person, len(rows) > top + 2)
        for label in dict.fromkeys([cells[0], cells[column - 1]]) if column else ():
            if self._may_name(label, names):
                people, person = rows[self._name_row or 0], Person.NOBODY
                if column < len(people):
                    person = self._person(people[column], self._name_row is not None)
                yield Filing(cells[column], self._read(label), person, len(cells) > 2)

    def _may_name(self, heading: Span, names: Names) -> bool:
        roots = _roots(self._read(heading))
        return any(name <= roots for name in names)

    @cached_property
    def _name_row(self) -> int | None:
        return self._names_at([cells[0] for cells in self._rows])

    def _names_at(self, headings: list[Span]) -> int | None:
        return next((n for n, cell in enumerate(headings) if is_name_heading(self._read(cell))), None)

    def _read(self, cell: Span) -> str:
        if cell not in self._shown:
            start, end = cell
            shown = Readable(self._text[start : min(end, start + 5 * _LONGEST)]).text
            self._shown[cell] = shown.strip().partition("\n")[0][:_LONGEST]
        return self._shown[cell]

    def _person(self, cell: Span, is_name: bool) -> Person:
        said = [word for word in words(self._read(cell)) if len(word) > 1]
        own, lower = set(self._owner), {word.lower() for word in said}
        if not said or "@" in self._read(cell):
            return Person.NOBODY
        if lower & {"me", "myself", "self"} or (own and (lower <= own or own <= lower)):
            return Person.OWNER
        if follow(said, ())[-1] in (Person.OTHER, Person.RELATIVE):
            return Person.OTHER
        if is_name or is_first_name(said[0]):
            return Person.OTHER if own else Person.SOMEONE
        return Person.NOBODY


class Tables:
    """All that may be a table in a text. Lines of prose with commas may be too, so each cell is judged."""

    def __init__(self, text: str, owner: Collection[str]) -> None:
        self._layouts: list[tuple[list[Span], list[tuple[Table, int, int]]]] = []
        for found in (_marked_up(text), *(_delimited(text, mark) for mark in _CELLS if mark in text)):
            spans: list[Span] = []
            places: list[tuple[Table, int, int]] = []
            for rows in found:
                table = Table(text, rows, owner)
                for row, cells in enumerate(rows):
                    spans += cells
                    places += [(table, row, column) for column in range(len(cells))]
            self._layouts.append((spans, places))

    def filings(self, span: Span, names: Names) -> Iterator[Filing]:
        """Only those whose heading has all the roots of one of these names."""
        for spans, places in self._layouts:
            at = bisect_right(spans, span[0], key=lambda cell: cell[0]) - 1
            if at >= 0 and span[1] <= spans[at][1]:
                table, row, column = places[at]
                yield from table.filings(row, column, names)


@lru_cache(maxsize=1024)
def _roots(heading: str) -> frozenset[str]:
    return stems(spaced(heading).lower())


def _marked_up(text: str) -> Iterator[Rows]:
    """A cell ends at the next of a table's tags, since closing tags may be left out."""
    rows: Rows = [[]]
    tags = list(_TAG.finditer(text))
    for tag, end in zip(tags, [*(tag.start() for tag in tags[1:]), len(text)], strict=False):
        name, opens = tag[2].lower(), not tag[1]
        if name in ("table", "dl"):
            yield list(filter(None, rows))
            rows = [[]]
        if opens and name in ("tr", "dt"):
            rows.append([])
        if opens and name in ("td", "th", "dt", "dd"):
            rows[-1].append((tag.end(), end))
    yield list(filter(None, rows))


def _delimited(text: str, mark: str) -> Iterator[Rows]:
    for marked, run in groupby(re.finditer(r"(?m)^.*", text), key=lambda line: mark in line[0]):
        lines = [line for line in run if not _RULE.fullmatch(line[0])] if marked else []
        if len(lines) > 1:
            yield [_cells(line, mark) for line in lines]


def _cells(line: re.Match[str], mark: str) -> list[Span]:
    text, at = line[0].rstrip(" \r"), line.start()
    if mark == "|":  # Markdown's outer bars are optional.
        inner = text.lstrip().removeprefix("|")
        text, at = inner.removesuffix("|"), at + len(text) - len(inner)
    return [(at + cell.start(1), at + cell.end(1)) for cell in _CELLS[mark].finditer(text)]
