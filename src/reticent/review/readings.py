"""What a person's agent has read lately, shared among that person's proxies."""

import hashlib
import json
import logging
import time
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import asdict, astuple
from itertools import accumulate

from sqlalchemy import Connection, delete, select

from reticent.errors import InputError
from reticent.review.database import Database
from reticent.review.hold import Reading
from reticent.review.tables import readings

MAX_READING = 4_000_000  # characters
WINDOW_READINGS, WINDOW_CHARACTERS = 2000, 2_000_000
# Large readings have a window of their own, so that one file cannot push out a day's mail. Both together,
# each overrun by its last reading, come to 10 million characters, and the guard takes 16.
LARGE_READING, LARGE_WINDOW_CHARACTERS = 50_000, 4_000_000
_WARNING_SECONDS = 600
_FRESH_SECONDS = 60  # A conversation repeats its results in every request; each need not be a write.

log = logging.getLogger(__name__)


def digest(reading: Reading) -> str:
    return hashlib.sha256(json.dumps(astuple(reading)).encode()).hexdigest()[:32]


def _newest(read: Sequence[Reading]) -> dict[str, Reading]:
    """By digest, the oldest first. Each window gets one too many, so that its overflow is logged."""
    found: dict[str, Reading] = {}
    counts = Counter[bool]()
    for reading in dict.fromkeys(reversed(read)):
        if reading.text.strip() and counts[is_large := len(reading.text) > LARGE_READING] <= WINDOW_READINGS:
            counts[is_large] += 1
            found[digest(reading)] = reading
    return dict(reversed(found.items()))


class Readings:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._warned: dict[str, float] = {}

    def add(self, person: str, read: Sequence[Reading], keep: float) -> None:
        if any(len(reading.text) > MAX_READING for reading in read):
            raise InputError(f"a tool's result is over the limit of {MAX_READING:,} characters: ask for less")
        now, new = time.time(), _newest(read)
        if not new:
            return
        fresh = readings.c.read > now - min(_FRESH_SECONDS, keep / 10)
        with self._database.reading() as connection:
            known = select(readings.c.digest).where(readings.c.person == person, fresh)
            for stored in connection.scalars(known.where(readings.c.digest.in_(new))).all():
                del new[stored]
        if not new:
            return
        rows = [
            {"digest": key, "read": now + order * 1e-6, "size": len(r.text), "content": asdict(r)}
            for order, (key, r) in enumerate(new.items())
        ]
        insert = self._database.insert(readings).values(person=person, expires=now + keep)
        again = {"read": insert.excluded.read, "expires": insert.excluded.expires}
        upsert = insert.on_conflict_do_update(index_elements=["person", "digest"], set_=again)
        with self._database.writing() as connection:
            # One order for all writers, or two of them could wait for each other's rows.
            connection.execute(upsert, sorted(rows, key=lambda row: str(row["digest"])))

    def recent(self, person: str, known: Mapping[str, Reading]) -> dict[str, Reading]:
        """The newest that fit the windows, by digest. Those in `known` are not fetched again."""
        mine = readings.c.person == person, readings.c.expires > time.time()
        with self._database.reading() as connection:
            keys = [key for large in (False, True) for key in self._window(connection, person, large)]
            found = {key: known[key] for key in keys if key in known}
            if missing := [key for key in keys if key not in found]:
                query = select(readings.c.digest, readings.c.content).where(readings.c.digest.in_(missing))
                found |= {key: Reading.from_json(c) for key, c in connection.execute(query.where(*mine))}
        return found

    def _window(self, connection: Connection, person: str, large: bool) -> list[str]:
        now, size = time.time(), readings.c.size
        kind = size > LARGE_READING if large else size <= LARGE_READING
        mine = readings.c.person == person, readings.c.expires > now, kind
        newest = select(readings.c.digest, size).where(*mine).order_by(readings.c.read.desc())
        rows = connection.execute(newest.limit(WINDOW_READINGS + 1)).all()
        room = LARGE_WINDOW_CHARACTERS if large else WINDOW_CHARACTERS
        before = accumulate((row.size for row in rows), initial=0)
        keys = [row.digest for row, used in zip(rows[:WINDOW_READINGS], before, strict=False) if used < room]
        if len(keys) < len(rows) and self._warned.get(person, 0) < now - _WARNING_SECONDS:
            self._warned[person] = now
            which = "large" if large else "ordinary"
            log.warning("person=%s the context is full: checks miss the oldest %s readings", person, which)
        return keys

    def all(self, person: str) -> list[Reading]:
        query = select(readings.c.content).where(readings.c.person == person).order_by(readings.c.read)
        with self._database.reading() as connection:
            return list(map(Reading.from_json, connection.scalars(query)))

    def sweep(self) -> bool:
        """True if any text was deleted."""
        with self._database.writing() as connection:
            return connection.execute(delete(readings).where(readings.c.expires <= time.time())).rowcount > 0
