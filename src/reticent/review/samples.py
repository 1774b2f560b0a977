"""Passed messages that are kept for an audit. There are none unless the policy asks for them."""

import secrets
import time
from dataclasses import asdict, dataclass, field
from typing import Any

from sqlalchemy import ColumnElement, delete, func, insert, select

from reticent.review.database import Database
from reticent.review.hold import moment
from reticent.review.tables import samples

MAX_SAMPLES = 200  # for each person
MAX_CHARACTERS = 100_000


@dataclass(frozen=True, repr=False)
class Sample:
    """`summary` is as in the history. `content` is a message's text, or a call's arguments."""

    id: str
    at: float
    summary: dict[str, Any]
    content: Any = field(repr=False)

    def as_dict(self) -> dict[str, Any]:
        return asdict(self) | {"at": moment(self.at)}


class Samples:
    def __init__(self, database: Database) -> None:
        self._database = database

    def add(self, person: str, content: Any, summary: dict[str, Any], keep: float) -> None:
        """The oldest makes way when there are too many."""
        if len(str(content)) > MAX_CHARACTERS:
            return
        now, mine = time.time(), samples.c.person == person
        row = {"id": f"sa_{secrets.token_hex(10)}", "person": person, "at": now, "expires": now + keep}
        surplus = select(samples.c.id).where(mine).order_by(samples.c.at.desc()).offset(MAX_SAMPLES)
        with self._database.writing() as connection:
            connection.execute(insert(samples), row | {"summary": summary, "content": content})
            connection.execute(delete(samples).where(samples.c.id.in_(surplus)))

    def find(self, person: str, id: str | None = None, limit: int | None = None) -> list[Sample]:
        """The newest first."""
        query = select(samples.c.id, samples.c.at, samples.c.summary, samples.c.content)
        query = query.where(*_of(person, id), samples.c.expires > time.time())
        with self._database.reading() as connection:
            return [
                Sample(*row) for row in connection.execute(query.order_by(samples.c.at.desc()).limit(limit))
            ]

    def count(self, person: str) -> int:
        query = select(func.count()).where(*_of(person), samples.c.expires > time.time())
        with self._database.reading() as connection:
            return connection.execute(query).scalar_one()

    def remove(self, person: str, id: str | None = None) -> None:
        """With no id, all of them."""
        with self._database.writing() as connection:
            connection.execute(delete(samples).where(*_of(person, id)))
        self._database.scrub()

    def sweep(self) -> bool:
        """True if any text was deleted."""
        with self._database.writing() as connection:
            return connection.execute(delete(samples).where(samples.c.expires <= time.time())).rowcount > 0


def _of(person: str, id: str | None = None) -> list[ColumnElement[bool]]:
    return [samples.c.person == person, *([] if id is None else [samples.c.id == id])]
