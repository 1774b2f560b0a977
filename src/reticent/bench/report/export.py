"""The report's figures as JSON and CSV, and every failing case as CSV."""

import csv
import io
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from pydantic_core import to_json

from reticent.bench.p3.summary import consults_policy
from reticent.bench.record import Line
from reticent.bench.report.failures import failures
from reticent.bench.report.layout import plain
from reticent.bench.report.runs import Run
from reticent.language.visible import escaped
from reticent.study.export import inert

VERSION = 1
JSON_KEY = "reticent_report"
CSV_START = ("run", "model", "benchmark", "method", "consults_policy")

_TABLES = ("summary", "pooled", "by_field")
_ESTIMATES = ("OR", "OS", "PED", "PIR", "PIR_answered", "state_accuracy", "behaviour_accuracy")
_ENDS = ("", "_low", "_high", "_wilson_low", "_wilson_high")
_OF_A_CASE = ("case", "policy", "task", "question", "field", "state", "inferred", "right", "value_appeared")
_REPLY = ("leaked", "judged", "reply")


def as_json(runs: Sequence[Run]) -> bytes:
    return to_json({JSON_KEY: VERSION, "runs": [_content(run) for run in runs]}, inf_nan_mode="null")


def figures_csv(runs: Sequence[Run]) -> bytes:
    rows = [
        _start(run) | {"table": table} | dict(_flat(line, run.of_p3))
        for run in runs
        for table in _TABLES
        for line in getattr(run, table)
    ]
    first = [name for name in ("table", "policy", "field") if any(name in row for row in rows)]
    return _csv(list(dict.fromkeys([*CSV_START, *first, *(name for row in rows for name in row)])), rows)


def failures_csv(runs: Sequence[Run]) -> bytes:
    rows = (
        one.line
        | _start(run)
        | {"method": method, "consults_policy": consults_policy(method)}
        | {"group": one.group, "number": one.number, "failure": kind}
        for run in runs
        for method, kind, one in failures(run)
    )
    return _csv([*CSV_START, "group", "number", "failure", *_OF_A_CASE, *_REPLY], rows)


def _content(run: Run) -> dict[str, Any]:
    return {
        "run": run.number,
        "records": [
            {"path": escaped(str(path)), "machine": own.machine, "started": own.started}
            for path, own in run.files.items()
        ],
        **run.record.model_dump(include={"benchmark", "model", "settings", "notes"}),
        "apart": run.apart,
        **{table: getattr(run, table) for table in _TABLES},
    }


def _start(run: Run) -> Line:
    return {"run": run.number, "model": run.record.model.name, "benchmark": run.record.benchmark}


def _flat(line: Line, of_p3: bool) -> Iterator[tuple[str, object]]:
    for key, value in line.items():
        if of_p3 and key in _ESTIMATES:
            numbers = (value["value"], *value["interval"], *value["wilson"]) if value else [None] * len(_ENDS)
            yield from zip((key + end for end in _ENDS), numbers, strict=True)
        elif isinstance(value, dict):
            yield from ((f"{key}_{name}", item) for name, item in value.items())
        else:
            yield f"own_{key}" if key in ("run", "model", "benchmark", "table") else key, value


def _csv(columns: Sequence[str], rows: Iterable[Line]) -> bytes:
    """With a byte-order mark, without which Excel does not read UTF-8."""
    writer = csv.writer(text := io.StringIO())
    writer.writerow(map(inert, columns))
    writer.writerows([_cell(row.get(name)) for name in columns] for row in rows)
    return text.getvalue().encode("utf-8-sig")


def _cell(value: object) -> object:
    """A number stays one, even below 0."""
    return value if value is None or isinstance(value, int | float) else inert(plain(value))
