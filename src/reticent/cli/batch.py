"""`--batch`: JSON Lines in, one JSON line out for each. A bad line is reported, and the rest go on."""

import re
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any, TypeVar

from reticent.cli.output import print_json
from reticent.errors import InputError
from reticent.files import as_text, read_text

MAX_BATCH_BYTES = 64 * 2**20
LINES_AT_ONCE = 256

T = TypeVar("T")
Line = tuple[int, str]
Result = dict[str, Any]


def read_input(path: Path) -> str:
    """`-` is standard input."""
    if str(path) == "-":  # Not /dev/stdin, which cannot be opened when the caller's pipe is a socket.
        return as_text(sys.stdin.buffer.read(MAX_BATCH_BYTES + 1), "standard input", MAX_BATCH_BYTES)
    return read_text(path, MAX_BATCH_BYTES)


def read_lines(path: Path) -> Iterator[Line]:
    """Numbered lines, without the empty ones. A fault of the whole file is raised at once."""
    text = read_input(path)
    if _is_one_document(text):
        raise InputError("the batch is one JSON document on several lines: write one object on each line")
    # Not a list, in which a short line takes forty times its room.
    lines = enumerate((found[1] for found in re.finditer(r"(.*)\n?", text)), 1)
    return ((number, line) for number, line in lines if line.strip())


def _is_one_document(text: str) -> bool:
    from reticent.policy.source import parse_json

    try:
        return "\n" in text.strip() and isinstance(parse_json(text), list | dict)
    except InputError:
        return False


def run_batch(
    lines: Iterable[Line], parse: Callable[[Any], T], run: Callable[[list[T]], list[Result]]
) -> None:
    worst, rest = 0, iter(lines)
    while some := list(islice(rest, LINES_AT_ONCE)):
        for result in _results(some, parse, run):
            print_json(result)
            worst = 2 if "error" in result else worst
    sys.exit(worst)


def _results(
    lines: Sequence[Line], parse: Callable[[Any], T], run: Callable[[list[T]], list[Result]]
) -> list[Result]:
    from reticent.policy.source import parse_json

    parsed: dict[int, T] = {}
    results: dict[int, Result] = {}
    for number, line in lines:
        try:
            parsed[number] = parse(parse_json(line, "the object"))
        except InputError as error:
            results[number] = {"error": f"line {number}: {error}"}
    try:
        results |= zip(parsed, run(list(parsed.values())), strict=True)
    except InputError as error:
        # Some faults, like a prompt past the context, show only on running. Halve until each stands alone.
        if half := len(lines) // 2:
            return _results(lines[:half], parse, run) + _results(lines[half:], parse, run)
        return [{"error": f"line {lines[0][0]}: {error}"}]
    return [results[number] for number, _ in lines]
