"""Everything that the proxies keep, in one database. Threads and processes may share it."""

import time
from dataclasses import asdict
from pathlib import Path
from typing import Any

from sqlalchemy import delete

from reticent.review import tables
from reticent.review.database import Database
from reticent.review.history import History
from reticent.review.holds import Holds
from reticent.review.logins import Logins
from reticent.review.people import People, Person
from reticent.review.ratings import Ratings
from reticent.review.readings import Readings
from reticent.review.samples import Samples

EXPORT_VERSION = 1
HISTORY_DAYS = 90
SWEEP_SECONDS = 60


class Store:
    def __init__(self, where: str | Path | None = None) -> None:
        self.database = Database(where)
        self.people, self.holds = People(self.database), Holds(self.database)
        self.readings, self.history = Readings(self.database), History(self.database)
        self.ratings, self.samples = Ratings(self.database), Samples(self.database)
        self.logins = Logins(self.database)

    def sweep(self) -> None:
        """Expires holds, and deletes what is past its time. A running proxy does it every SWEEP_SECONDS."""
        forget_before = time.time() - HISTORY_DAYS * 86400
        self.history.sweep(forget_before)
        deleted = [self.holds.sweep(forget_before), self.ratings.sweep(forget_before)]
        if any([*deleted, self.readings.sweep(), self.samples.sweep()]):
            self.database.scrub()

    def export(self, person: Person) -> dict[str, Any]:
        return {
            "version": EXPORT_VERSION,
            "person": asdict(person),
            "holds": [hold.as_dict() for hold in self.holds.find(person.id, whole=True)],
            "context": [asdict(reading) for reading in self.readings.all(person.id)],
            "history": [event.as_dict() for event in self.history.find(person.id)],
            "ratings": [rating.as_dict() for rating in self.ratings.find(person.id)],
            "samples": [sample.as_dict() for sample in self.samples.find(person.id)],
        }

    def erase(self, person: Person) -> dict[str, int]:
        """All but their keys. Returns how many holds, readings and events there were."""
        kinds = {"holds": tables.holds, "context": tables.readings, "history": tables.events}
        with self.database.writing() as connection:
            counts = {
                name: connection.execute(delete(table).where(table.c.person == person.id)).rowcount
                for name, table in kinds.items()
            }
            for table in (tables.ratings, tables.samples):
                connection.execute(delete(table).where(table.c.person == person.id))
        self.database.rewrite()
        return counts

    def close(self) -> None:
        self.database.close()
