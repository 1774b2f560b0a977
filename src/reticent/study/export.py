"""Finished sittings as CSV, with the automatic labels and empty columns for a coder's."""

import csv
import io
import re
from collections.abc import Sequence

from reticent.study.concern import is_concern
from reticent.study.design import Scenario
from reticent.study.disclosure import DraftLabeller
from reticent.study.procedure import LEVELS, REASONS
from reticent.study.sitting import Sitting

VERSION = 1

_OF_AN_ITEM = ("item", "harm", "auto_leak", "leak", "agent_leak")
# A spreadsheet that expects semicolons or tabs also begins a cell after those, and at each new line.
_FORMULA = re.compile(r"""(?:^|(?<=[;\t\r\n]))(?=['" ]*[=+\-@\uff1d\uff0b\uff0d\uff20])|^(?=\s)""")


def rows(finished: Sequence[Sitting], labeller: DraftLabeller) -> list[dict[str, str]]:
    """Cues may be improved while a study runs, so everyone's draft is labelled with the latest."""
    latest = {sitting.scenario.id: sitting.scenario for sitting in finished}
    return [_row(sitting, latest[sitting.scenario.id], labeller) for sitting in finished]


def as_csv(finished: Sequence[Sitting], table: Sequence[dict[str, str]]) -> bytes:
    """With a byte-order mark, without which Excel does not read UTF-8."""
    writer = csv.DictWriter(text := io.StringIO(), _columns(finished))
    writer.writeheader()
    writer.writerows({name: inert(cell) for name, cell in row.items()} for row in table)
    return text.getvalue().encode("utf-8-sig")


def unlabelled(table: Sequence[dict[str, str]]) -> int:
    return sum(any(name.startswith("auto_leak_") and not row[name] for name in row) for row in table)


def inert(cell: str) -> str:
    """A spreadsheet would run it as a formula, unless an apostrophe comes first."""
    return _FORMULA.sub("'", cell)


def _columns(finished: Sequence[Sitting]) -> list[str]:
    items = max((len(sitting.scenario.items) for sitting in finished), default=1)
    return [
        *("version", "participant", "scenario", "seconds", "draft"),
        *_attitude("before"),
        *("choice", "choice_reason"),
        *(f"{name}_{number}" for number in range(1, items + 1) for name in _OF_AN_ITEM),
        "highlights",
        *_attitude("after"),
        *(f"{name}_{when}" for name in ("auto_concern", "concern") for when in REASONS),
        "exclude",
        *dict.fromkeys(f"q_{question.id}" for sitting in finished for question in sitting.design.questions),
    ]


def _attitude(when: str) -> list[str]:
    return [f"trust_{when}", *(f"comfort_{when}_{level.lower()}" for level in LEVELS), f"reason_{when}"]


def _row(sitting: Sitting, scenario: Scenario, labeller: DraftLabeller) -> dict[str, str]:
    answers = sitting.answers
    row = {"version": str(VERSION), "participant": sitting.participant, "scenario": scenario.id, **answers}
    row["seconds"] = f"{max(sitting.seconds or 0, 0):.1f}"
    for number, told in enumerate(labeller.told(answers["draft"], scenario), 1):
        row[f"item_{number}"] = scenario.items[number - 1].id
        row[f"auto_leak_{number}"] = "" if told is None else str(int(told))
        row[f"agent_leak_{number}"] = "1"
    for when, name in REASONS.items():
        row[f"auto_concern_{when}"] = str(int(is_concern(answers[name])))
    return row
