"""Prints what an agent wrote so that it stays text, and asks before what cannot be undone."""

import re
import shutil
import sys
from collections.abc import Iterable, Iterator, Sequence

from rich.cells import cell_len, chop_cells

from reticent.errors import InputError
from reticent.language.visible import escaped

_MARGIN = "  | "


def one_line(text: str, limit: int = 200) -> str:
    return escaped(" ".join(text[:limit].split())) + "..." * (len(text) > limit)


def quoted(text: str) -> Iterator[str]:
    """All of it, with a margin on every line, so that none can pass for one of ours."""
    # A line that the terminal wrapped would have no margin.
    room = max(shutil.get_terminal_size().columns - len(_MARGIN), 20) if sys.stdout.isatty() else None
    for line in escaped(text.replace("\r\n", "\n")).expandtabs(4).removesuffix("\n").split("\n"):
        yield from (_MARGIN + part for part in (_wrapped(line, room) if room else [line]))


def _wrapped(line: str, room: int) -> Iterator[str]:
    indent, row = " " * min(len(line) - len(line.lstrip(" ")) + 2, room // 2), ""
    for word in re.findall(r"\S+\s?|\s", line):
        for part in chop_cells(word, room - len(indent)):
            if cell_len(row + part) > room:
                yield row
                row = indent
            row += part
    yield row


def columns(rows: Sequence[Sequence[str]]) -> list[str]:
    """As `print_table`, which takes seconds for thousands of rows."""
    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]
    return [
        "  ".join(cell + " " * (w - cell_len(cell)) for cell, w in zip(row, widths, strict=True)).rstrip()
        for row in rows
    ]


def print_safely(lines: Iterable[str]) -> None:
    encoding = sys.stdout.encoding or "utf-8"
    print(escaped("\n".join(lines)).encode(encoding, "backslashreplace").decode(encoding), flush=True)


def confirm(question: str) -> None:
    """Raises InputError unless the person agrees."""
    if not sys.stdin.isatty():
        raise InputError("this cannot be undone, and there is no terminal to ask at: add --yes")
    print(f"{question} This cannot be undone. [y/N] ", end="", file=sys.stderr, flush=True)
    if sys.stdin.readline().strip().lower() not in ("y", "yes"):
        raise InputError("nothing was deleted")
