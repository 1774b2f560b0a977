"""Results go to standard output; notes and progress go to standard error."""

import json
import sys
import time
from collections.abc import Iterable, Sequence
from datetime import timedelta
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from reticent.policy import Policy


def print_json(content: object) -> None:
    print(json.dumps(content), flush=True)


def print_table(headings: Sequence[str], rows: Iterable[Sequence[object]], width: int = 200) -> None:
    """`width` is for a pipe or a file; a terminal has its own."""
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(box=None, pad_edge=False)
    for heading in headings:
        table.add_column(Text(heading), overflow="fold")
    for row in rows:
        table.add_row(*(Text(str(cell)) for cell in row))  # Text, so that brackets are not read as markup
    with (console := Console(width=None if sys.stdout.isatty() else width)).capture() as drawn:
        console.print(table)
    print(*map(str.rstrip, drawn.get().splitlines()), sep="\n", flush=True)


def note(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def note_doubts(policy: "Policy") -> None:
    from reticent.policy.doubts import doubts

    for doubt in doubts(policy):
        note(f"Check the policy: {doubt}")


class ProgressLines:
    """A line for each stage, and another now and then. Unlike a bar, it also shows in a log file."""

    def __init__(self) -> None:
        self._stage, self._first, self._began, self._shown = "", 0, 0.0, 0.0

    def __call__(self, stage: str, done: int, total: int) -> None:
        now = time.monotonic()
        if stage != self._stage or done <= self._first:
            self._stage, self._first, self._began, self._shown = stage, done, now, now
            note(f"{stage}: {done}/{total}")
        elif now - self._shown >= 10:
            self._shown = now
            left = timedelta(seconds=round((now - self._began) * (total - done) / (done - self._first)))
            note(f"{stage}: {done}/{total}, about {left} left")
