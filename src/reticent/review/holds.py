"""The hold queue. Every change is one conditional update, so of two that race, one wins and one is told."""

import secrets
import time
from collections.abc import Collection
from dataclasses import asdict
from typing import Any

from sqlalchemy import ColumnElement, Row, delete, func, select, update

from reticent.errors import StoreError
from reticent.guard.verdict import UNCHECKED
from reticent.review.courier import has_died, this_process
from reticent.review.database import Database
from reticent.review.hold import HOLD_ID, OVERTAKEN, WAITING, Case, Hold, State, item_of
from reticent.review.tables import holds

MAX_WAITING = 10_000  # for each person
REPEAT_SECONDS = 24 * 3600  # After this, the same words are a new message: "Running late" is said again.
SENDING_SECONDS = 600

_OPEN = (*WAITING, "sending")
_WHOLE = [column for column in holds.c if column.name not in ("fingerprint", "flagged", "carried")]
_BRIEF = [column for column in _WHOLE if column.name not in ("case", "result")]


class QueueFullError(StoreError):
    pass


class Holds:
    def __init__(self, database: Database) -> None:
        self._database = database

    def add(self, person: str, via: str, case: Case, keep: float) -> Hold:
        """The new hold, or the one that this repeats. Its text is deleted after `keep` seconds."""
        now, fingerprint = time.time(), case.sending.fingerprint(via)
        row = {"id": f"rv_{secrets.token_hex(10)}", "person": person, "via": via, "fingerprint": fingerprint}
        times = {"created": now, "changed": now, "expires": now + keep}
        stored = _stored(case)
        insert = self._database.insert(holds).values(
            state="held", revision=1, note="", flagged=stored["carried"], **row, **times, **stored
        )
        mine = holds.c.person == person
        with self._database.writing() as connection:
            waiting = select(func.count()).where(mine, holds.c.state.in_(WAITING))
            if connection.execute(waiting).scalar_one() >= MAX_WAITING:
                raise QueueFullError(f"{MAX_WAITING:,} messages already await review")
            connection.execute(insert.on_conflict_do_nothing(index_elements=["person", "fingerprint"]))
            same = select(*_WHOLE).where(mine, holds.c.fingerprint == fingerprint)
            return _hold(connection.execute(same).one())

    def get(self, hold: str, person: str | None = None) -> Hold | None:
        if not HOLD_ID.fullmatch(hold):  # An agent may send anything, and a database refuses some text.
            return None
        return self._one(holds.c.id == hold, *([holds.c.person == person] if person else []))

    def starting(self, prefix: str, person: str | None = None) -> list[Hold]:
        """Those whose id starts so, but no more than two."""
        conditions = [holds.c.person == person] if person else []
        like = holds.c.id.startswith(prefix, autoescape=True)
        return self._current(select(*_WHOLE).where(like, *conditions).limit(2))

    def repeated(self, person: str, fingerprint: str) -> Hold | None:
        return self._one(holds.c.person == person, holds.c.fingerprint == fingerprint)

    def find(
        self,
        person: str | None = None,
        states: Collection[State] = (),
        via: str | None = None,
        limit: int | None = None,
        whole: bool = False,
    ) -> list[Hold]:
        """The newest first. Only with `whole` do they have their text."""
        conditions = [holds.c.person == person] if person else []
        conditions += [holds.c.state.in_(states)] if states else []
        conditions += [holds.c.via == via] if via else []
        query = select(*(_WHOLE if whole else _BRIEF)).where(*conditions)
        return self._current(query.order_by(holds.c.created.desc()).limit(limit))

    def queue(self, person: str) -> dict[str, int]:
        """The revision of each that is held, by id, the oldest first."""
        held = holds.c.person == person, holds.c.state == "held", holds.c.expires > time.time()
        query = select(holds.c.id, holds.c.revision).where(*held).order_by(holds.c.created)
        with self._database.reading() as connection:
            return {row.id: row.revision for row in connection.execute(query)}

    def move(self, hold: Hold, state: State, case: Case | None = None, note: str = "") -> Hold | None:
        """From held or approved. None if it has changed since it was read, or has expired."""
        values = {"note": note, "courier": this_process() if state == "sending" else None}
        unchanged = holds.c.revision == hold.revision, holds.c.state.in_(WAITING)
        values |= _stored(case) if case else {}
        return self._set(hold, state, values, *unchanged, holds.c.expires > time.time())

    def overtake(self, hold: Hold) -> bool:
        """Makes way for a repeat: it can no longer go, nor answer for one. False if it has changed."""
        closed = {"state": "rejected", "note": OVERTAKEN, "changed": time.time()}
        change = update(holds).where(holds.c.id == hold.id, holds.c.revision == hold.revision)
        change = change.values(fingerprint=None)
        if hold.state in WAITING:
            change = change.values(revision=hold.revision + 1, **closed)
        with self._database.writing() as connection:
            return connection.execute(change).rowcount > 0

    def finish(self, hold: Hold, state: State, result: Any = None, note: str = "") -> Hold | None:
        """Ends a delivery, even one that others have given up on. Only what did not run may be approved."""
        kept = func.coalesce(holds.c.expires, 0) > time.time()
        mine = (
            holds.c.courier == hold.courier,
            holds.c.state.in_(("sending", "unknown")),
            holds.c.revision <= hold.revision + 1,  # not a later claim by the same process
        )
        if ended := self._set(hold, state, {"result": result, "note": note}, *mine, kept):
            return ended
        if state == "approved":
            state, note = "expired", ""
        return self._set(hold, state, {"note": note}, *mine)

    def sweep(self, forget_before: float = 0) -> bool:
        """Applies the passing of time. True if any text was deleted."""
        now, column = time.time(), holds.c
        changed = {"changed": now, "revision": column.revision + 1}
        with self._database.writing() as connection:
            for row in connection.execute(select(*_BRIEF).where(column.state == "sending")).all():
                if _is_cut_off(_hold(row), now):
                    cut_off = update(holds).where(column.id == row.id, column.state == "sending")
                    connection.execute(cut_off.values(state="unknown", **changed))
            due = update(holds).where(column.expires <= now)
            connection.execute(due.where(column.state.in_(WAITING)).values(state="expired", **changed))
            deleted = connection.execute(due.values(case=None, result=None, expires=None)).rowcount
            old = column.state.not_in(_OPEN), column.changed < now - REPEAT_SECONDS
            connection.execute(
                update(holds).where(*old, column.fingerprint.is_not(None)).values(fingerprint=None)
            )
            connection.execute(delete(holds).where(*old, column.changed < forget_before))
        return deleted > 0

    def _set(
        self, hold: Hold, state: State, values: dict[str, Any], *conditions: ColumnElement[bool]
    ) -> Hold | None:
        change = update(holds).where(holds.c.id == hold.id, *conditions)
        change = change.values(state=state, changed=time.time(), revision=holds.c.revision + 1, **values)
        with self._database.writing() as connection:
            row = connection.execute(change.returning(*_WHOLE)).first()
        return None if row is None else _hold(row)

    def _one(self, *conditions: ColumnElement[bool]) -> Hold | None:
        return next(iter(self._current(select(*_WHOLE).where(*conditions))), None)

    def _current(self, query: Any) -> list[Hold]:
        """A reader never sees a state that time has overtaken."""
        found, now = self._read(query), time.time()
        if not any((hold.expires or now) < now or _is_cut_off(hold, now) for hold in found):
            return found
        if self.sweep():
            self._database.scrub()
        return self._read(query)

    def _read(self, query: Any) -> list[Hold]:
        with self._database.reading() as connection:
            return list(map(_hold, connection.execute(query)))


def _is_cut_off(hold: Hold, now: float) -> bool:
    return hold.state == "sending" and (hold.changed < now - SENDING_SECONDS or has_died(hold.courier or ""))


def _stored(case: Case) -> dict[str, Any]:
    items = {(item_of(finding), finding.what) for finding in case.concerns if finding.item != UNCHECKED}
    return {"case": asdict(case), "summary": case.summary(), "carried": len(items)}


def _hold(row: Row[Any]) -> Hold:
    values = row._asdict()
    if values.get("case"):
        values["case"] = Case.from_json(values["case"])
    return Hold(**values)
