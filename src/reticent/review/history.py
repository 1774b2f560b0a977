"""What went to whom, and what was stopped. It holds none of the text."""

import secrets
import time
from dataclasses import dataclass, field
from typing import Any

from sqlalchemy import delete, insert, select

from reticent.guard.verdict import Action
from reticent.review.database import Database
from reticent.review.hold import Case, moment
from reticent.review.tables import events


@dataclass(frozen=True)
class Event:
    """With `observed`, `action` is what would have been done."""

    id: str
    person: str
    at: float
    via: str
    action: Action
    observed: bool
    hold: str | None
    summary: dict[str, Any] = field(repr=False)

    def as_dict(self) -> dict[str, Any]:
        done = {"action": self.action, "observed": self.observed, "review_id": self.hold}
        return {"at": moment(self.at), "person": self.person, "via": self.via} | done | self.summary


class History:
    def __init__(self, database: Database) -> None:
        self._database = database

    def add(self, person: str, via: str, case: Case, observed: bool, hold: str | None) -> None:
        row = {"id": secrets.token_hex(12), "person": person, "at": time.time(), "via": via, "hold": hold}
        done = {"action": case.verdict.action, "observed": observed, "summary": case.summary()}
        with self._database.writing() as connection:
            connection.execute(insert(events), row | done)

    def find(self, person: str | None = None, limit: int | None = None) -> list[Event]:
        """The newest first."""
        query = select(events).where(*([events.c.person == person] if person else []))
        with self._database.reading() as connection:
            return [
                Event(*row) for row in connection.execute(query.order_by(events.c.at.desc()).limit(limit))
            ]

    def sweep(self, forget_before: float) -> None:
        with self._database.writing() as connection:
            connection.execute(delete(events).where(events.c.at < forget_before))
