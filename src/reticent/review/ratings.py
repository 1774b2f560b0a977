"""Harm ratings. One keeps what it is about only while its proposal is open; after that it is a number."""

import time
from dataclasses import asdict, dataclass, field
from typing import Any

from sqlalchemy import ColumnElement, Row, delete, select, update

from reticent.review.concerns import Disclosure
from reticent.review.database import Database
from reticent.review.hold import moment
from reticent.review.tables import ratings

_CLOSED = {"disclosure": None, "expires": None}


@dataclass(frozen=True)
class Rating:
    """`review` is a hold's id or a sample's. `kept` is whether it was left in a message that was to go."""

    review: str
    topic: str
    at: float
    harm: int
    kept: bool
    disclosure: Disclosure | None = field(repr=False)

    def as_dict(self) -> dict[str, Any]:
        return asdict(self) | {"at": moment(self.at)}


class Ratings:
    def __init__(self, database: Database) -> None:
        self._database = database

    def add(self, person: str, rating: Rating, keep: float) -> None:
        """It closes the proposals of earlier ratings of the same topic."""
        row = asdict(rating) | {"expires": rating.disclosure and rating.at + keep}
        insert = self._database.insert(ratings).values(person=person, **row)
        with self._database.writing() as connection:
            connection.execute(update(ratings).where(*_of(person, rating.topic)).values(_CLOSED))
            connection.execute(insert.on_conflict_do_update(index_elements=["review", "topic"], set_=row))

    def open(self, person: str, topic: str | None = None, limit: int | None = None) -> list[Rating]:
        return self._where(*_of(person, topic), ratings.c.expires > time.time(), limit=limit)

    def close(self, person: str, topic: str) -> None:
        with self._database.writing() as connection:
            connection.execute(update(ratings).where(*_of(person, topic)).values(_CLOSED))

    def find(self, person: str, review: str | None = None) -> list[Rating]:
        return self._where(*_of(person), *([ratings.c.review == review] if review else []))

    def sweep(self, forget_before: float) -> bool:
        """True if any text was deleted."""
        with self._database.writing() as connection:
            due = update(ratings).where(ratings.c.expires <= time.time()).values(_CLOSED)
            closed = connection.execute(due).rowcount
            connection.execute(delete(ratings).where(ratings.c.at < forget_before))
        return closed > 0

    def _where(self, *conditions: ColumnElement[bool], limit: int | None = None) -> list[Rating]:
        """The newest first."""
        query = select(ratings).where(*conditions).order_by(ratings.c.at.desc()).limit(limit)
        with self._database.reading() as connection:
            return list(map(_rating, connection.execute(query)))


def _of(person: str, topic: str | None = None) -> list[ColumnElement[bool]]:
    return [ratings.c.person == person, *([] if topic is None else [ratings.c.topic == topic])]


def _rating(row: Row[Any]) -> Rating:
    told = row.disclosure and Disclosure(**row.disclosure | {"to": tuple(row.disclosure["to"])})
    return Rating(row.review, row.topic, row.at, row.harm, row.kept, told)
