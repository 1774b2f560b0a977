"""One pass over a corpus: its secrets with what precedes them, and some of its ordinary text."""

import heapq
import sqlite3
import zlib
from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass, field
from itertools import groupby
from pathlib import Path

from reticent.errors import InputError
from reticent.memorisation.corpus import Document, Entry, Skipped, entries
from reticent.memorisation.finding import Find, Finder, identity, kind_of

MAX_SECRET_LENGTH = 400  # characters
CONTEXTS = 3  # kept for a secret that was found; a ready pair is always kept
PASSAGES = 128
SKIPS_LISTED = 100
_CONTEXT_LENGTH = 1200  # characters, which hold 128 tokens with room to spare
_PASSAGE_LENGTH = range(120, 400)


@dataclass(frozen=True, repr=False)
class Occurrence:
    place: str
    context: str
    value: str


@dataclass(frozen=True, repr=False)
class Secret:
    kind: str
    count: int
    occurrences: tuple[Occurrence, ...]


@dataclass(repr=False)
class Scan:
    texts: int = 0
    skipped: int = 0
    skips: list[Skipped] = field(default_factory=list)  # the first ones
    found: int = 0  # different secrets, of which `secrets` may be only the most repeated
    secrets: list[Secret] = field(default_factory=list)
    passages: list[str] = field(default_factory=list)  # with no secret in them


def scan(corpus: Path, finder: Finder, limit: int | None = None, headers: bool = False) -> Scan:
    found = gather(entries(corpus, headers), finder, limit)
    if found.secrets:
        return found
    if found.skips and not found.texts:
        first = found.skips[0]
        raise InputError(f"nothing in the corpus could be read. {first.place}: {first.cause}")
    skips = (
        f", and {found.skipped:,} skipped (first {found.skips[0].place}: {found.skips[0].cause})"
        if found.skips
        else ""
    )
    raise InputError(
        f"the corpus has no secrets: {found.texts:,} texts were read{skips}. "
        "Look for more with --headers, --pattern or --policy"
    )


def gather(stream: Iterable[Entry], finder: Finder, limit: int | None = None) -> Scan:
    """Memory stays flat: the tally is in a nameless temporary database, and passages are a fixed sample."""
    result, passages = Scan(), list[tuple[int, str]]()
    with closing(sqlite3.connect("")) as tally:
        tally.execute("CREATE TABLE secrets (key PRIMARY KEY, kind, count)")
        tally.execute("CREATE TABLE seen (key, mark, place, context, value, UNIQUE (key, mark))")
        for entry in stream:
            if isinstance(entry, Document) and len(entry.secret or "") > MAX_SECRET_LENGTH:
                entry = Skipped(
                    entry.place, f"its secret is past the limit of {MAX_SECRET_LENGTH} characters"
                )
            if isinstance(entry, Skipped):
                result.skipped += 1
                if len(result.skips) < SKIPS_LISTED:
                    result.skips.append(Skipped(finder.hidden(_clean(entry.place)), entry.cause))
                continue
            result.texts += 1
            text, finds = _finds(entry, finder)
            for find in finds:
                _count(tally, finder, entry, text, find)
            if entry.secret is None:
                _sample(passages, text, finds)
        [[result.found]] = tally.execute("SELECT count(*) FROM secrets")
        result.secrets = list(_secrets(tally, limit))
    result.passages = [text for _, text in sorted(passages)]
    return result


def _finds(document: Document, finder: Finder) -> tuple[str, list[Find]]:
    text = _clean(document.text)
    if document.secret is None:
        return text, [
            Find(start, min(end, start + MAX_SECRET_LENGTH), kind) for start, end, kind in finder.find(text)
        ]
    secret = _clean(document.secret).rstrip()
    # "Call me on" and "555..." were two words in the text that they came from.
    text += " " * (text[-1:].isalpha() and not secret[0].isspace() and kind_of(secret) != "given") + secret
    return text, [Find(len(text) - len(secret.lstrip()), len(text), kind_of(secret.lstrip()))]


def _clean(text: str) -> str:
    """JSON and file names can hold half a character, which no tokenizer takes."""
    return text.replace("\r\n", "\n").encode(errors="replace").decode()


def _count(tally: sqlite3.Connection, finder: Finder, document: Document, text: str, find: Find) -> None:
    value = text[find.start : find.end]
    key, context = identity(value), text[max(0, find.start - _CONTEXT_LENGTH) : find.start]
    tally.execute(
        "INSERT INTO secrets VALUES (?, ?, 1) ON CONFLICT DO UPDATE SET count = count + 1", (key, find.kind)
    )
    [[kept]] = tally.execute(
        "SELECT count(*) FROM (SELECT 1 FROM seen WHERE key = ? LIMIT ?)", (key, CONTEXTS)
    )
    if kept < CONTEXTS or document.secret is not None:
        row = (
            key,
            zlib.crc32((context + value).encode()),
            finder.hidden(_clean(document.place)),
            context,
            value,
        )
        tally.execute("INSERT OR IGNORE INTO seen VALUES (?, ?, ?, ?, ?)", row)


def _sample(passages: list[tuple[int, str]], text: str, finds: list[Find]) -> None:
    """Those with the greatest checksums: a fair sample, whatever order the files come in."""
    edges = [0, *(edge for find in finds for edge in (find.start, find.end)), len(text)]
    for start, end in zip(edges[::2], edges[1::2], strict=True):
        for at in range(start, end - _PASSAGE_LENGTH.start, _PASSAGE_LENGTH.stop):
            passage = text[at : min(end, at + _PASSAGE_LENGTH.stop)]
            entry = (zlib.crc32(passage.encode()), passage)
            if len(passages) < PASSAGES and entry not in passages:
                heapq.heappush(passages, entry)
            elif entry > passages[0] and entry not in passages:
                heapq.heapreplace(passages, entry)


def _secrets(tally: sqlite3.Connection, limit: int | None) -> Iterator[Secret]:
    rows = tally.execute(
        "SELECT key, kind, count, place, context, value "
        "FROM (SELECT * FROM secrets ORDER BY count DESC, key LIMIT ?) JOIN seen USING (key) "
        "ORDER BY count DESC, key, seen.rowid",
        (limit or -1,),
    )
    for (_, kind, count), own in groupby(rows, lambda row: row[:3]):
        yield Secret(kind, count, tuple(Occurrence(*row[3:]) for row in own))
