"""Streams the texts of a corpus: a file, or a folder of files of any of the kinds."""

import csv
import json
import os
import re
from codecs import BOM_UTF8
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path
from typing import TextIO

from reticent.errors import InputError
from reticent.memorisation import mail

MAX_BYTES = 64 * 2**20  # of one message, line or cell

_PIECE = 2**20  # characters of a text file
_TITLE_ROWS = 20
_SEPARATORS = ",;\t|"


@dataclass(frozen=True, repr=False)
class Document:
    place: str
    text: str
    secret: str | None = None  # of a ready pair, whose prefix is `text`


@dataclass(frozen=True)
class Skipped:
    place: str = field(repr=False)
    cause: str


Entry = Document | Skipped


def entries(corpus: Path, headers: bool = False) -> Iterator[Entry]:
    if not (corpus.is_dir() or corpus.is_file()):
        raise InputError(f"there is no file or folder at {corpus}: check the path")
    for path in _files(corpus) if corpus.is_dir() else [corpus]:
        name = str(path.relative_to(corpus)) if corpus.is_dir() else path.name
        try:
            if path.is_dir():
                raise PermissionError(0, "the folder cannot be listed")
            yield from _reader(path)(path, name, headers)
        except OSError as error:
            yield Skipped(name, f"it cannot be read ({error.strerror}); check its permissions")
        except UnicodeDecodeError:
            yield Skipped(name, "it is not UTF-8 text; unpack it, or save it again as UTF-8")
        except csv.Error:
            yield Skipped(name, "a quote is never closed, or a line is past the limit; save it again as CSV")


def _files(folder: Path) -> Iterator[Path]:
    """Unsorted, since one maildir folder can hold a million names. Yields a folder that it cannot list."""
    try:
        listing = os.scandir(folder)
    except OSError:
        yield folder
        return
    with listing:
        for entry in listing:
            # Maildir's own folders begin with a dot.
            if entry.is_dir(follow_symlinks=False) and entry.name != ".git":
                yield from _files(Path(entry.path))
            elif entry.is_file() and not entry.name.startswith("."):
                yield Path(entry.path)


def _reader(path: Path) -> Callable[[Path, str, bool], Iterator[Entry]]:
    """Mail programs give their files no suffix, or a number or a host as one."""
    if known := _BY_SUFFIX.get(path.suffix.lower()):
        return known
    with path.open("rb") as file:
        start = file.read(8192)
    if not mail.is_mail(start):
        return _text
    return _mbox if mail.is_mbox(start) else _eml


def _mbox(path: Path, name: str, headers: bool) -> Iterator[Entry]:
    with path.open("rb") as file:
        for number, data in enumerate(mail.mbox_messages(file, MAX_BYTES), 1):
            yield from _message(data, f"{name}, message {number}", headers)


def _eml(path: Path, name: str, headers: bool) -> Iterator[Entry]:
    with path.open("rb") as file:
        yield from _message(file.read(min(path.stat().st_size, MAX_BYTES + 1)), name, headers)


def _message(data: bytes, place: str, headers: bool) -> list[Entry]:
    if len(data) > MAX_BYTES:
        return [_too_large(place)]
    try:
        texts = mail.texts(data, headers)
    except mail.Unreadable as cause:
        return [Skipped(place, str(cause))]
    return [Document(place, text) for text in texts]


def _text(path: Path, name: str, _: bool) -> Iterator[Entry]:
    with path.open(encoding="utf-8-sig") as file:
        line = 1
        while piece := file.read(_PIECE) + file.readline(MAX_BYTES):
            if "\0" in piece:
                raise UnicodeDecodeError("utf-8", b"", 0, 0, "binary")
            yield Document(name if line == 1 else f"{name}, from line {line}", piece)
            line += piece.count("\n")


def _json_lines(path: Path, name: str, _: bool) -> Iterator[Entry]:
    with path.open("rb") as file:
        for number in count(1):
            line, place = file.readline(MAX_BYTES + 1), f"{name}, line {number}"
            if not line:
                return
            if len(line) > MAX_BYTES:
                while line and not line.endswith(b"\n"):
                    line = file.readline(MAX_BYTES)
                yield _too_large(place)
            elif text := line.removeprefix(BOM_UTF8).strip():
                try:
                    row = {key.strip().lower(): value for key, value in json.loads(text.decode()).items()}
                except (ValueError, AttributeError, RecursionError):
                    yield Skipped(place, "it is not one JSON object in UTF-8; write one object on each line")
                else:
                    yield _row(row, place)


def _row(row: dict[str, object], place: str) -> Entry:
    prefix, secret, text = (row.get(key) for key in ("prefix", "secret", "text"))
    if isinstance(secret, str) and re.fullmatch(r"\s*\d[.,]\d+E\+\d\d\s*", secret):
        return Skipped(
            place, "a spreadsheet has rounded its secret, as in 1.2E+10; format the column as text"
        )
    if isinstance(prefix, str) and type(secret) in (str, int) and str(secret).strip():
        return Document(place, prefix, str(secret))
    if isinstance(text, str):
        return Document(place, text)
    return Skipped(place, "it has no `text`, nor a `prefix` and a `secret`; add them as text")


def _table(path: Path, name: str, _: bool) -> Iterator[Entry]:
    """Ready pairs if it has those two columns. Otherwise each cell is a text, in whatever column."""
    csv.field_size_limit(MAX_BYTES)
    with path.open(encoding="utf-8-sig", newline="") as file:
        separator = _separator(file.read(2**16))
        file.seek(0)
        columns: list[str] = []
        for number, cells in enumerate(csv.reader(_lines(file), delimiter=separator, strict=True), 1):
            place, names = f"{name}, row {number}", _names(cells)
            if _heads_pairs(names) and (columns or number <= _TITLE_ROWS):
                columns = names
            elif columns and any(names[len(columns) :]):
                yield Skipped(
                    place, "it has more cells than the header; put quotes around text with a separator"
                )
            elif columns and any(names):
                yield _row(dict(zip(columns, cells, strict=False)), place)
            else:
                yield from (Document(place, cell) for cell in cells if cell.strip())


def _lines(file: TextIO) -> Iterator[str]:
    while line := file.readline(MAX_BYTES + 1):
        if len(line) > MAX_BYTES:
            raise csv.Error
        yield line


def _names(cells: list[str]) -> list[str]:
    return [cell.strip().strip('"').lower() for cell in cells]


def _heads_pairs(cells: list[str]) -> bool:
    return {"prefix", "secret"} <= set(_names(cells))


def _separator(start: str) -> str:
    lines = re.sub(r'"[^"]*"', "", start).splitlines()[:_TITLE_ROWS]
    if any("\0" in line for line in lines):
        raise UnicodeDecodeError("utf-8", b"", 0, 0, "binary")
    for mark in _SEPARATORS:
        if any(_heads_pairs(line.split(mark)) for line in start.splitlines()[:_TITLE_ROWS]):
            return mark
    # Prose has commas in some lines. The separator is in every one.
    mark = max(_SEPARATORS, key=lambda mark: (sum(mark in line for line in lines), mark != ","))
    return mark if 2 * sum(mark in line for line in lines) >= sum(map(bool, lines)) else ","


def _too_large(place: str) -> Skipped:
    return Skipped(place, f"it is larger than the limit of {MAX_BYTES // 2**20} MiB; split it")


# A reader takes a file, its name as it is shown, and whether the headers of mail count.
_BY_SUFFIX = {
    ".mbox": _mbox,
    ".eml": _eml,
    **dict.fromkeys((".txt", ".md"), _text),
    **dict.fromkeys((".csv", ".tsv"), _table),
    **dict.fromkeys((".jsonl", ".ndjson", ".json"), _json_lines),
}
