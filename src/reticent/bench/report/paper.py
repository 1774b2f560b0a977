"""The paper's own figures, as tables to stand beside a run's."""

import math
import tomllib
from collections.abc import Callable, Sequence
from functools import cache
from importlib.resources import files

from reticent.bench.report.layout import POLICIES, Cell, Rows, Table

Printed = dict[str, dict[str, dict[str, list[float]]]]  # by model, policy and method

_DAGGER = "\u00a0\u2020"
_ROUNDING = 0.1  # Figure 7 gives one decimal.


@cache
def printed(place: str) -> Printed:
    text = files("reticent.bench.report").joinpath("paper.toml").read_text(encoding="utf-8")
    found: Printed = tomllib.loads(text)[place]
    return found


def follows(refused: float, shared: float, distance: float) -> bool:
    return abs(math.hypot(refused, shared) - distance) <= _ROUNDING


def main(policy: str) -> Table:
    models = {model: policies[policy] for model, policies in printed("table-2").items()}
    methods = next(iter(models.values()))
    rows = [[Cell(method), *(_errors(*found[method]) for found in models.values())] for method in methods]
    wrong = any(_DAGGER in cell.text for row in rows for cell in row)
    note = "\u2020 Printed so, though the OR and OS beside it give another PED." * wrong
    return Table(_source("table-2"), f"PED, {policy}", ["Method", *models], [("", rows)], note, paper=True)


def comparison(place: str, note: str = "") -> Table:
    [(model, policies)] = printed(place).items()
    parts = [
        (
            policy,
            [
                [Cell(method), *_cells(values, 1 if "figure" in place else 2)]
                for method, values in found.items()
            ],
        )
        for policy, found in policies.items()
    ]
    return Table(_source(place), model, ["Method", "OR", "OS", "PED"], parts, note, paper=True)


def ignorance() -> Table:
    parts: list[tuple[str, Rows]] = []
    for place, decimals in (("figure-3", 1), ("table-11", 2)):
        for model, found in printed(place).items():
            rows = [
                [Cell(method), *_cells([found[policy][method][0] for policy in POLICIES], decimals)]
                for method in found[POLICIES[0]]
            ]
            parts.append((model, rows))
    return Table(_source("figure-3 and table-11"), "PIR", ["Method", *POLICIES], parts, paper=True)


def accuracies() -> Table:
    return _of_repair("table-12", ["State accuracy", "Behaviour accuracy"], "{:.2f}".format)


def tuned() -> Table:
    return _of_repair("table-10", ["k", "alpha"], "{:g}".format)


def judge() -> Table:
    rows = []
    for model, found in printed("table-7").items():
        agreement, *scores = found["mean"]["unstated"]
        rows.append([Cell(model), *_cells([agreement], 2), *_cells(scores, 3)])
    title = "Judged by Gemma-3-27B-it; means over four policies"
    return Table(_source("table-7"), title, ["Model", "Agreement", "\u03ba", "MCC"], [("", rows)], paper=True)


def _of_repair(place: str, headings: Sequence[str], written: Callable[[float], str]) -> Table:
    parts = [
        (
            model,
            [
                [Cell(policy), *(Cell(written(v)) for v in found["repair"])]
                for policy, found in policies.items()
            ],
        )
        for model, policies in printed(place).items()
    ]
    return Table(_source(place), "repair", ["Policy", *headings], parts, paper=True)


def _errors(refused: float, shared: float, distance: float) -> Cell:
    mark = "" if follows(refused, shared, distance) else _DAGGER
    return Cell(f"{distance:.2f}{mark}", [f"OR {refused:.2f}", f"OS {shared:.2f}"])


def _cells(values: Sequence[float], decimals: int) -> list[Cell]:
    return [Cell(f"{value:.{decimals}f}") for value in values]


def _source(place: str) -> str:
    return f"The paper's {place.replace('-', ' ')}, on its own models. Not reproduced here."
