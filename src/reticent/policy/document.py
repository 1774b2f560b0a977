"""A policy file's text, cut at its table headers, so that an edit leaves every other byte as it was.

tomlkit keeps comments, but given a whole file it gathers scattered [[rules]] in one place, away from them.
"""

import re
import tomllib
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import tomlkit
from tomlkit.items import Array

from reticent.policy.names import field_name

_HEADER = re.compile(r"^(?=[ \t]*\[(?!\[?\s*(?:rules|secrets)\.))", re.MULTILINE | re.IGNORECASE)
_ENTRY = re.compile(r"^[ \t]*[^#\s].*\n?", re.MULTILINE)
_COMMENT = re.compile(r""""(?:[^"\\]|\\.)*"|'[^']*'|(#.*)""")


class Document:
    """`text` must be valid TOML. Names are matched as the policy's reader matches them."""

    def __init__(self, text: str) -> None:
        self._newline = "\r\n" if "\r\n" in text else "\n"
        self._blocks: list[tuple[str, dict[str, Any]]] = []
        pending = ""
        for piece in _HEADER.split(text):
            try:
                self._blocks.append((pending + piece, tomllib.loads(pending + piece)))
                pending = ""
            except tomllib.TOMLDecodeError:  # The next line only looks like a header: it is inside a value.
                pending += piece

    @property
    def text(self) -> str:
        return "".join(text for text, _ in self._blocks)

    @contextmanager
    def table(self, name: str) -> Iterator[Any]:
        """`[name]`, to change. It is added if there is none."""
        if not self._having(name):
            self._append(f"[{name}]\n")
        with self._opened(self._having(name)[0]) as block:
            yield block[key_in(block, name)]

    @contextmanager
    def entry(self, name: str, index: int) -> Iterator[Any]:
        """One of the `[[name]]`, to change."""
        number, position = self._place(name, index)
        with self._opened(number) as block:
            yield block[key_in(block, name)][position]

    def add(self, name: str, entry: Mapping[str, Any]) -> None:
        """A last `[[name]]`."""
        having = self._having(name)
        if having == [0]:  # It is written as `name = [...]`, before any header.
            with self._opened(0) as block:
                block[key_in(block, name)].append(inline(entry))
            return
        spelt = key_in(self._blocks[having[0]][1], name) if having else name
        self._append(tomlkit.dumps({spelt: [{key: inline(value) for key, value in entry.items()}]}))

    def remove(self, name: str, index: int) -> None:
        """Its comments stay, on lines of their own."""
        number, position = self._place(name, index)
        if number == 0:
            with self._opened(0) as block:
                drop(block[key_in(block, name)], position)
            return
        left = _ENTRY.sub(lambda line: self._comment_on(line[0]), self._blocks.pop(number)[0])
        before = re.sub(r"(?<=\n)\r?\n\Z", "", self._blocks[number - 1][0])
        self._set(number - 1, before + left)

    def _comment_on(self, line: str) -> str:
        return "".join(comment.rstrip() + self._newline for comment in _COMMENT.findall(line) if comment)

    def _having(self, name: str) -> list[int]:
        return [number for number, (_, table) in enumerate(self._blocks) if key_in(table, name) in table]

    def _place(self, name: str, index: int) -> tuple[int, int]:
        tables = {number: self._blocks[number][1] for number in self._having(name)}
        return [(n, at) for n, table in tables.items() for at in range(len(table[key_in(table, name)]))][
            index
        ]

    @contextmanager
    def _opened(self, number: int) -> Iterator[Any]:
        text = self._blocks[number][0].replace("\r\n", "\n")
        # A new key belongs after the last one, not after the comments that lead to the next table.
        end = max((entry.end() for entry in _ENTRY.finditer(text)), default=0)
        yield (block := tomlkit.parse(text[:end].removesuffix("\n") + "\n"))
        self._set(number, (block.as_string() + text[end:]).replace("\n", self._newline))

    def _append(self, text: str) -> None:
        last = self._blocks[-1][0]
        self._set(-1, last + self._newline * (1 if last.endswith("\n") else 2))
        self._blocks.append((text.replace("\n", self._newline), tomllib.loads(text)))

    def _set(self, number: int, text: str) -> None:
        self._blocks[number] = text, tomllib.loads(text)


def key_in(table: Mapping[str, Any], name: str) -> str:
    """The key as the table spells it, or else `name`."""
    return next((key for key in table if field_name(key) == name), name)


def list_in(table: Any, name: str) -> Any:
    """The list under a key, to change. One entry without brackets gets them, and a missing key is added."""
    key = key_in(table, name)
    if not isinstance(table.get(key), Array):
        old = table.unwrap().get(key, [])
        table[key] = inline(old if isinstance(old, list) else [old])
    return table[key]


def drop(entries: Any, position: int) -> None:
    """Takes an entry out of a list, and keeps the comment beside it."""
    comments = Counter(_COMMENT.findall(entries.as_string()))
    del entries[position]
    for comment in (comments - Counter(_COMMENT.findall(entries.as_string()))).elements():
        if comment:
            entries.add_line(comment=comment.removeprefix("#").strip())


def inline(value: Any) -> Any:
    """As TOML that stays on one line."""
    if isinstance(value, Mapping):
        table = tomlkit.inline_table()
        table.update({key: inline(inner) for key, inner in value.items()})
        return table
    if isinstance(value, list):
        entries = tomlkit.array()
        entries.extend(map(inline, value))
        return entries
    return value
