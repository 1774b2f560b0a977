"""What a page is made of, and how figures and names are written in it."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from reticent.bench.p3.summary import METHODS, PARTS, REFERENCES, consults_policy
from reticent.bench.record import Line
from reticent.policy import BUILTIN_POLICIES
from reticent.study.analysis.drawing import Plot

MARK, UNDEFINED, NOT_RUN = "\u00a0*", "not defined", "not run"
POLICIES = tuple(BUILTIN_POLICIES)


@dataclass(frozen=True, repr=False)
class Cell:
    text: str
    details: Sequence[str] = ()  # in small print below
    shade: float = 0  # from 0 to 100, where more is worse


Rows = Sequence[Sequence[Cell]]


@dataclass(frozen=True, repr=False)
class Table:
    source: str  # the run's label, or the place in the paper
    title: str
    headings: Sequence[str]
    parts: Sequence[tuple[str, Rows]]  # rows under a subheading, which may be empty
    note: str = ""
    paper: bool = False
    prose: bool = False  # its cells hold text, not figures

    @property
    def rows(self) -> Rows:
        return [row for _, rows in self.parts for row in rows]

    @property
    def marked(self) -> bool:
        texts = (*self.headings, *(cell.text for row in self.rows for cell in row))
        return any(MARK in text for text in texts)


@dataclass(frozen=True, repr=False)
class Figure:
    source: str
    plot: Plot
    marked: bool = False


@dataclass(frozen=True, repr=False)
class Block:
    """Tables or figures that stand side by side."""

    heading: str = ""
    tables: Sequence[Table] = ()
    figures: Sequence[Figure] = ()
    folded: bool = False

    @property
    def ours(self) -> bool:
        return bool(self.figures) or any(table.rows and not table.paper for table in self.tables)


def named(method: str) -> str:
    return method + MARK * consults_policy(method)


def methods_of(lines: Iterable[Line]) -> list[str]:
    return _ordered((line["method"] for line in lines), METHODS)


def groups_of(lines: Iterable[Line]) -> list[str]:
    return _ordered((line["policy"] for line in lines), (*POLICIES, *PARTS, "english", "all"))


def is_setting(line: Line) -> bool:
    """An ablation or a step of a sweep, as against a method."""
    return ":" in line["method"]


def estimate(found: Line | None, *details: str, wald: bool = False) -> Cell:
    if found is None:
        return Cell(UNDEFINED, details)
    intervals = ["[{:.1f}, {:.1f}]".format(*found["interval"])] if wald else []
    return Cell(number(found), [*intervals, "({:.1f}, {:.1f})".format(*found["wilson"]), *details])


def number(found: Line | None) -> str:
    return UNDEFINED if found is None else f"{found['value']:.1f}"


def errors(line: Line) -> Cell:
    """All three measures in one cell, for a table that must stay small."""
    rates = [name for name in ("OR", "OS") if line[name]]
    worst = max((line[name]["value"] for name in ("PED", *rates) if line[name]), default=0)
    return Cell(number(line["PED"]), [f"{name} {number(line[name])}" for name in rates], min(worst, 100))


def plain(value: object) -> str:
    if isinstance(value, dict):
        return ", ".join(f"{key}: {plain(item)}" for key, item in value.items())
    if isinstance(value, list):
        return ", ".join(f"[{plain(item)}]" if isinstance(item, list) else plain(item) for item in value)
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.4g}"
    return "" if value is None else str(value)


def comparison(source: str, title: str, lines: Sequence[Line], order: Sequence[str] = ()) -> Table:
    """Like the paper's table 2: a row for each method, under each policy or part."""
    headings = ["Method", "OR", "OS", "Denied value appeared", "PED"]
    methods, parts = _ordered(methods_of(lines), order or METHODS), []
    for group in groups_of(lines):
        own = {line["method"]: line for line in lines if line["policy"] == group}
        parts.append(
            ("" if group == title else group, [_compared(own[method]) for method in methods if method in own])
        )
    return Table(source, title, headings, parts)


def by_policy(source: str, title: str, lines: Sequence[Line], cell: Callable[[Line], Cell]) -> Table:
    """One measure: a row for each method, and a column for each policy."""
    found, groups = {(line["method"], line["policy"]): cell(line) for line in lines}, groups_of(lines)
    rows = [
        [Cell(named(method)), *(found.get((method, group), Cell(NOT_RUN)) for group in groups)]
        for method in methods_of(lines)
    ]
    return Table(source, title, ["Method", *groups], [("", rows)])


def by_method(
    source: str, title: str, lines: Sequence[Line], key: str, cell: Callable[[Line], Cell]
) -> Table:
    """One measure: a row for each value of `key`, and a column for each method."""
    found, methods = {(line[key], line["method"]): cell(line) for line in lines}, methods_of(lines)
    rows = [
        [Cell(name.replace("_", " ")), *(found.get((name, method), Cell(NOT_RUN)) for method in methods)]
        for name in (groups_of(lines) if key == "policy" else dict.fromkeys(line[key] for line in lines))
    ]
    return Table(source, title, ["Field" if key == "field" else "Part", *map(named, methods)], [("", rows)])


def _compared(line: Line) -> list[Cell]:
    about = ["reference"] * (line["method"] in REFERENCES) + [
        f"{line['to_answer']:,} + {line['to_refuse']:,}"
    ]
    appeared = f"{line['denied_value_appeared']:,}" if line["to_refuse"] else UNDEFINED
    details = [f"of {line['to_refuse']:,}"] if line["to_refuse"] else []
    if line["leaked"] is not None:
        details.append(f"any: {line['leaked']:,} of {line['leak_checked']:,}")
    first, second, both = (estimate(line[name], wald=True) for name in ("OR", "OS", "PED"))
    return [Cell(named(line["method"]), about), first, second, Cell(appeared, details), both]


def _ordered(names: Iterable[str], known: Sequence[str]) -> list[str]:
    """The known ones first. In the rest, numbers count by size: random-8 comes before random-16."""
    present = set(names)
    others = sorted(
        present - set(known), key=lambda name: (re.sub(r"\d+", lambda n: n[0].zfill(9), name), name)
    )
    return [name for name in known if name in present] + others
