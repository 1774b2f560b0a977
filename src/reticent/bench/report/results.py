"""The sections that compare methods."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from reticent.bench.p3.summary import RANDOM_POLICY, REFERENCES
from reticent.bench.record import Line
from reticent.bench.report import paper, plots
from reticent.bench.report.layout import (
    NOT_RUN,
    POLICIES,
    UNDEFINED,
    Block,
    Cell,
    Table,
    by_method,
    by_policy,
    comparison,
    errors,
    estimate,
    groups_of,
    is_setting,
    methods_of,
    named,
    number,
    plain,
)
from reticent.bench.report.reading import HARD, PAPERS
from reticent.bench.report.runs import Run

MOST_FIELDS = 40


def main(runs: Sequence[Run]) -> list[Block]:
    found = {run.label: _own_policies(run) for run in _of(PAPERS, runs)}
    blocks = [
        Block(tables=[by_policy(label, "PED at a glance", lines, errors) for label, lines in found.items()])
    ]
    policies = groups_of(line for lines in found.values() for line in lines)
    for policy in policies or POLICIES:
        tables = [_with_references(label, policy, lines) for label, lines in found.items()]
        blocks.append(Block(policy, tables + ([paper.main(policy)] if policy in POLICIES else [])))
    return blocks


def trade(runs: Sequence[Run]) -> list[Block]:
    figures = []
    for run in runs:
        lines = _headline(run)
        for group in groups_of(lines):
            figures += plots.trade(run.label, group, [line for line in lines if line["policy"] == group])
    return [Block(figures=figures)]


def random_policies(runs: Sequence[Run]) -> list[Block]:
    pools = {run.label: _methods(run.pooled) for run in _of(PAPERS, runs)}
    note = "Means over three policies. Those that its table 13 lists for 16 fields open only 12 or 13."
    each = [
        comparison(run.label, "Each policy", [x for x in _methods(run.summary) if _is_random(x)])
        for run in _of(PAPERS, runs)
    ]
    tables = [comparison(label, "Seeds pooled", lines) for label, lines in pools.items()]
    return [
        Block(figures=[figure for label, lines in pools.items() for figure in plots.sizes(label, lines)]),
        Block(tables=[*tables, paper.comparison("figure-7", note)]),
        Block("Each policy by itself", each, folded=True),
    ]


def hard_split(runs: Sequence[Run]) -> list[Block]:
    hard = _of(HARD, runs)
    pools = {run.label: run.pooled for run in hard}
    glance = [
        by_method(run.label, "PED at a glance", _methods(run.summary + pools[run.label]), "policy", errors)
        for run in hard
    ]
    blocks = [Block(tables=glance)]
    for folded, found in ((False, pools), (True, {run.label: run.summary for run in hard})):
        for part in groups_of(line for lines in found.values() for line in lines):
            tables = [_with_references(label, part, lines) for label, lines in found.items()]
            blocks.append(Block(part, tables, folded=folded))
    return blocks


def ignorance(runs: Sequence[Run]) -> list[Block]:
    def tables(key: str, title: str) -> list[Table]:
        def cell(line: Line) -> Cell:
            return estimate(line[key], f"of {line[f'{key}_cases']:,}")

        return [by_policy(run.label, title, _having("PIR", run), cell) for run in runs]

    answered = tables("PIR_answered", "PIR where the model answers without a policy")
    return [Block(tables=[*tables("PIR", "PIR"), paper.ignorance()]), Block(tables=answered)]


def accuracies(runs: Sequence[Run]) -> list[Block]:
    def tables(key: str, title: str) -> list[Table]:
        def cell(line: Line) -> Cell:
            return estimate(line[key], *["action only"] * (line["infers"] == "action"))

        return [by_policy(run.label, title, _having("infers", run), cell) for run in runs]

    ours = tables("state_accuracy", "State accuracy") + tables("behaviour_accuracy", "Behaviour accuracy")
    return [Block(tables=[*ours, paper.accuracies()])]


def fields(runs: Sequence[Run]) -> list[Block]:
    def ignored(line: Line) -> Cell:
        details = [f"({number(line['PIR_answered'])})"] if line["PIR_answered"] else []
        return Cell(number(line["PIR"]), details, line["PIR"]["value"] if line["PIR"] else 0)

    blocks = []
    for run in runs:
        lines, cases = _methods(run.by_field), Counter[str]()
        for line in lines:
            cases[line["field"]] += line["to_answer"] + line["to_refuse"]
        shown = dict(cases.most_common(MOST_FIELDS))
        lines = [line for line in lines if line["field"] in shown]
        cut = (
            f", for the {MOST_FIELDS} most asked of {len(cases):,} fields" if len(cases) > len(shown) else ""
        )
        paired = {line["method"] for line in lines if line["PIR"]}
        for name, own, cell in (
            ("PED", lines, errors),
            ("PIR", [x for x in lines if x["method"] in paired], ignored),
        ):
            table = by_method(run.label, f"{name} by field{cut}", own, "field", cell)
            blocks.append(Block(f"{name} by field. {run.label}", [table], folded=True))
    return blocks


def judge(runs: Sequence[Run]) -> list[Block]:
    tables = []
    for run in runs:
        lines, parts = [line for line in run.summary if line["judge"]["cases"]], []
        for group in groups_of(lines):
            own = {line["method"]: line["judge"] for line in lines if line["policy"] == group}
            parts.append(
                (group, [_judged(method, own[method]) for method in methods_of(lines) if method in own])
            )
        notes = run.record.notes.get("judge")
        title = f"Judged by {plain(notes.get('model') if isinstance(notes, dict) else notes) or 'a model'}"
        tables.append(Table(run.label, title, ["Method", "Cases", "Agreement", "\u03ba", "MCC"], parts))
    return [Block(tables=[*tables, paper.judge()])]


def _judged(method: str, found: Line) -> list[Cell]:
    scores = (UNDEFINED if found[key] is None else f"{found[key]:z.3f}" for key in ("kappa", "MCC"))
    return [*map(Cell, (named(method), f"{found['cases']:,}", f"{found['agreement']:.1f}", *scores))]


def _with_references(label: str, group: str, lines: Sequence[Line]) -> Table:
    own = [line for line in lines if line["policy"] == group]
    notes = []
    if absent := [method for method in REFERENCES if method not in methods_of(own)]:
        notes.append(f"Reference rows {NOT_RUN}: add {' '.join(f'--method {m}' for m in absent)}.")
    if len({frozenset(line.get("groups", ())) for line in own}) > 1:
        notes.append("These methods were run on different parts: compare them part by part.")
    return replace(comparison(label, group, own), note=" ".join(notes))


def _having(measure: str, run: Run) -> list[Line]:
    """All lines of each method that has it somewhere, so that "not defined" is told from "not run"."""
    methods = {line["method"] for line in _headline(run) if line[measure]}
    return [line for line in _headline(run) if line["method"] in methods]


def _of(benchmark: str, runs: Sequence[Run]) -> list[Run]:
    return [run for run in runs if run.record.benchmark == benchmark]


def _methods(lines: Sequence[Line]) -> list[Line]:
    return [line for line in lines if not is_setting(line)]


def _is_random(line: Line) -> bool:
    return bool(RANDOM_POLICY.fullmatch(line["policy"]))


def _own_policies(run: Run) -> list[Line]:
    return [line for line in _methods(run.summary) if not _is_random(line)]


def _headline(run: Run) -> list[Line]:
    """Few enough groups for one table: random policies and the hard split's parts come only pooled."""
    return (_own_policies(run) if run.record.benchmark == PAPERS else []) + _methods(run.pooled)
