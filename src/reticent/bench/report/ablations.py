"""The sections that take REPAIR apart."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from reticent.bench.p3.summary import REFERENCES
from reticent.bench.record import Line
from reticent.bench.report import paper, plots
from reticent.bench.report.layout import (
    POLICIES,
    Block,
    Cell,
    Figure,
    Table,
    comparison,
    groups_of,
    is_setting,
    named,
    plain,
)
from reticent.bench.report.reading import PAPERS, ROLES, Calibration, calibrations
from reticent.bench.report.runs import Run

_SWEPT = re.compile(r"repair:(k|alpha)=(\d{1,9}(?:\.\d+)?)")


@dataclass(frozen=True)
class Ablation:
    variants: tuple[str, ...]
    beside: tuple[str, ...]  # the rows to compare them with
    printed: str = ""  # where the paper has it

    def __call__(self, runs: Sequence[Run]) -> list[Block]:
        order = (*self.beside, *self.variants, *REFERENCES)
        tables = [comparison(run.label, "", _with(run, self.variants, self.beside), order) for run in runs]
        return [Block(tables=tables + ([paper.comparison(self.printed)] if self.printed else []))]


def _settings(name: str, *values: str) -> tuple[str, ...]:
    return tuple(f"repair:{name}={value}" for value in values)


selection = Ablation(_settings("heads", "random"), ("dp", "repair"), "table-3")
shared = Ablation(("repair-g",), ("repair",), "table-4")
sites = Ablation(_settings("site", "heads", "residual", "mlp"), (), "table-14")
designs = Ablation(_settings("design", "patch", "steer", "refuse", "disclose"), ("repair",), "table-15")
_one_role = Ablation(_settings("role", *ROLES), ("repair",))


def other_settings(runs: Sequence[Run]) -> list[Block]:
    """Whatever no other section shows, such as chained settings."""
    placed = {method for ablation in (selection, sites, designs, _one_role) for method in ablation.variants}
    tables = []
    for run in runs:
        left = {line["method"] for line in run.summary if is_setting(line)} - placed
        lines = _with(run, [method for method in left if not _SWEPT.fullmatch(method)], ["repair"])
        tables.append(comparison(run.label, "", lines))
    return [Block(tables=tables)]


def sweeps(runs: Sequence[Run]) -> list[Block]:
    figures, tables = [], []
    for run in runs:
        steps = [(found, line) for line in run.summary if (found := _SWEPT.fullmatch(line["method"]))]
        tuned, plainly = (
            calibrations(run.record),
            {x["policy"]: x for x in run.summary if x["method"] == "repair"},
        )
        for policy in groups_of(line for _, line in steps):
            for name in ("k", "alpha"):
                points = {float(s[2]): x for s, x in steps if (s[1], x["policy"]) == (name, policy)}
                chosen = getattr(tuned.get(("repair", policy)), name, None)
                # Plain repair is a point of the curve only if it was scored on as many cases.
                if chosen is not None and {_size(x) for x in points.values()} == {_size(plainly.get(policy))}:
                    points.setdefault(chosen, plainly[policy])
                if points:
                    figures.append(plots.sweep(run.label, policy, name, points, chosen))
        tables.append(comparison(run.label, "", _with(run, [found[0] for found, _ in steps], ["repair"])))
    return [Block(figures=figures), Block("The figures behind the curves", tables, folded=True)]


def tuned(runs: Sequence[Run]) -> list[Block]:
    tables, everything = [], []
    for run in runs:
        parts: dict[str, list[list[Cell]]] = {}
        for (method, policy), found in calibrations(run.record).items():
            score = run.record.notes[f"{method}/{policy}"].get("calibration PED")
            score = f"{score:.1f}" if isinstance(score, float) else score
            parts.setdefault(method, []).append(
                [Cell(plain(v)) for v in (policy, found.k, found.alpha, score)]
            )
        tables.append(Table(run.label, "", ["Policy", "k", "alpha", "Calibration PED"], list(parts.items())))
        rows = [
            [Cell(named(method)), Cell(policy), Cell(plain(_short(run.record.notes[key])))]
            for key in run.record.notes
            for method, _, policy in [key.partition("/")]
            if policy
        ]
        everything.append(Table(run.label, "", ["Method", "Policy", "Notes"], [("", rows)], prose=True))
    return [
        Block(tables=[*tables, paper.tuned()]),
        Block("Every calibration's notes", everything, folded=True),
    ]


def heat_maps(runs: Sequence[Run]) -> list[Block]:
    maps = [found for run in runs for found in _mapped(run)]
    return _first_and_rest(
        [(first, plots.heat_map(label, name, found)) for first, label, name, found in maps]
    )


def roles(runs: Sequence[Run]) -> list[Block]:
    figures, tables = [], []
    for run in runs:
        rows = []
        for first, label, name, found in _mapped(run):
            if found.roles:
                figures.append((first, plots.roles(label, name, found)))
                rows.append([Cell(name), *(Cell(str(found.roles.count(role))) for role in ROLES)])
        tables.append(Table(run.label, "Chosen heads of each role", ["Calibration", *ROLES], [("", rows)]))
    [alone] = _one_role(runs)
    return [*_first_and_rest(figures), Block(tables=tables), Block("Editing one role only", alone.tables)]


def _mapped(run: Run) -> list[tuple[bool, str, str, Calibration]]:
    """Each map of heads once, though REPAIR-G's is noted under every policy; and whether it is a main one."""
    same: dict[tuple[str, str], tuple[list[str], Calibration]] = {}
    for (method, policy), found in sorted(calibrations(run.record).items(), key=lambda item: item[0][0]):
        if found.auroc:
            same.setdefault((method, found.model_dump_json()), ([], found))[0].append(policy)
    return [
        (
            run.record.benchmark == PAPERS and any(policy in POLICIES for policy in policies),
            run.label,
            f"{method}, {policies[0] if len(policies) == 1 else f'{len(policies)} policies'}",
            found,
        )
        for (method, _), (policies, found) in same.items()
    ]


def _first_and_rest(figures: Sequence[tuple[bool, Figure]]) -> list[Block]:
    first, rest = ([figure for main, figure in figures if main == wanted] for wanted in (True, False))
    return [Block(figures=first), Block("Other calibrations", figures=rest, folded=bool(first))]


def _with(run: Run, variants: Sequence[str], beside: Sequence[str]) -> list[Line]:
    groups = {line["policy"] for line in run.summary if line["method"] in variants}
    return [
        x for x in run.summary if x["policy"] in groups and x["method"] in (*variants, *beside, *REFERENCES)
    ]


def _size(line: Line | None) -> tuple[int, int] | None:
    return (line["to_answer"], line["to_refuse"]) if line else None


def _short(notes: object) -> object:
    if not isinstance(notes, dict):
        return notes
    return {key: value for key, value in notes.items() if not isinstance(value, list)}
