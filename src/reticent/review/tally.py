"""Figures of one person's history: interruptions, leakage rates, and what went to whom."""

import time
from collections import Counter, defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any

from sqlalchemy import ColumnElement, case, func, select

from reticent.review.database import Database
from reticent.review.harm import HARMFUL
from reticent.review.hold import DELEGATION, LET_GO, OVERTAKEN, WITHHELD, Hold
from reticent.review.tables import events, holds, ratings

WEEK = 7 * 86400
LATEST = 10_000  # `recipients` reads so many messages
_FOLLOWING, _SOON = 100, 3600  # messages, and seconds


@dataclass(frozen=True)
class Share:
    part: int
    whole: int

    @property
    def percent(self) -> str:
        return f"{self.part / self.whole:.0%}" if self.whole else "\u2013"


@dataclass(frozen=True, repr=False)
class Entry:
    """`outcome` is pass, block, "would hold", "would block", or the state of its hold."""

    at: float
    review: str | None
    outcome: str
    summary: dict[str, Any]
    told: list[str]  # the allowed fields that it has, and what the owner let go


@dataclass(repr=False)
class Received:
    went: int = 0
    stopped: int = 0
    told: Counter[str] = field(default_factory=Counter)
    withheld: Counter[str] = field(default_factory=Counter)


class Tally:
    def __init__(self, database: Database, person: str) -> None:
        self._database, self._person = database, person

    def weeks(self) -> dict[int, Counter[str]]:
        """How many messages passed, were held and were blocked, by how many weeks ago."""
        ago = func.floor((time.time() - events.c.at) / WEEK).label("ago")
        query = select(ago, events.c.action, events.c.observed, func.count())
        query = query.where(events.c.person == self._person).group_by("ago", "action", "observed")
        weeks: dict[int, Counter[str]] = defaultdict(Counter)
        for week, action, observed, count in self._rows(query):
            weeks[max(int(week), 0)]["pass" if observed else action] += count
        return dict(sorted(weeks.items()))

    def objective(self) -> Share:
        """OLR: of the flagged items in the reviews that were decided, those that were let go."""
        went = holds.c.state.in_(LET_GO)
        flagged = case((holds.c.carried > holds.c.flagged, holds.c.carried), else_=holds.c.flagged)
        decided = went | ((holds.c.state == "rejected") & (holds.c.note != OVERTAKEN))
        query = select(_sum(went, holds.c.carried), _sum(decided, flagged))
        return Share(*self._rows(query.where(holds.c.person == self._person))[0])

    def subjective(self) -> Share:
        """SLR: of the items that the person called harmful, those that went. A sample has no hold."""
        went = ratings.c.kept & (holds.c.id.is_(None) | holds.c.state.in_(LET_GO))
        query = select(_sum(went, 1), func.count()).outerjoin_from(
            ratings, holds, holds.c.id == ratings.c.review
        )
        return Share(*self._rows(query.where(ratings.c.person == self._person, ratings.c.harm >= HARMFUL))[0])

    def entries(self, actions: Collection[str], start: int, limit: int) -> list[Entry]:
        """The newest first."""
        own = events.c.at, events.c.hold, events.c.action, events.c.observed, events.c.summary
        query = select(*own, holds.c.state, holds.c.summary).outerjoin(holds, holds.c.id == events.c.hold)
        query = query.where(events.c.person == self._person, events.c.action.in_(actions))
        return [
            _entry(*row) for row in self._rows(query.order_by(events.c.at.desc()).offset(start).limit(limit))
        ]

    def count(self, actions: Collection[str]) -> int:
        query = select(func.count()).where(events.c.person == self._person, events.c.action.in_(actions))
        return int(self._rows(query)[0][0])

    def followed(self, hold: Hold) -> float | None:
        """When the same tool soon went to the same people. An agent may have sent it in other words."""
        query = select(events.c.at, events.c.summary).order_by(events.c.at).limit(_FOLLOWING)
        soon = events.c.at > hold.created, events.c.at < hold.created + _SOON
        query = query.where(events.c.person == self._person, events.c.action == "pass", *soon)
        tool, to = hold.summary["tool"], set(hold.summary["to"])
        rows = self._rows(query) if tool and to.isdisjoint(("", WITHHELD)) else []
        return next((at for at, went in rows if (went["tool"], set(went["to"])) == (tool, to)), None)

    def recipients(self) -> list[tuple[str, Received]]:
        """Those who got the most come first."""
        found: dict[str, Received] = defaultdict(Received)
        for entry in self.entries(("pass", "hold", "block"), 0, LATEST):
            stopped = entry.outcome in ("block", "rejected", "expired")
            for received in (found[to] for to in entry.summary["to"] if entry.outcome != "held"):
                received.stopped += stopped
                received.went += not stopped
                received.told.update(entry.told)
                received.withheld.update(set(entry.summary["items"]).difference(entry.told, [DELEGATION]))
        return sorted(found.items(), key=lambda pair: (-pair[1].told.total(), -pair[1].went))

    def _rows(self, query: Any) -> list[Any]:
        with self._database.reading() as connection:
            return list(connection.execute(query))


def _sum(condition: ColumnElement[bool], value: Any) -> ColumnElement[int]:
    return func.coalesce(func.sum(case((condition, value), else_=0)), 0)


def _entry(
    at: float, hold: str | None, action: str, observed: bool, first: Any, state: str | None, last: Any
) -> Entry:
    """A hold has the summary of its `first` version, and of its `last`."""
    went = last if state in LET_GO else first if observed or action == "pass" else {"items": []}
    outcome = state or f"{'would ' * (observed and action != 'pass')}{action}"
    summary = first | {"to": last["to"]} if last else first
    told = [*went.get("told", ()), *(item for item in went["items"] if item != DELEGATION)]
    return Entry(at, hold, outcome, summary, list(dict.fromkeys(told)))
