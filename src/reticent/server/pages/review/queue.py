"""The queue and each hold's own page, as they are shown."""

from dataclasses import dataclass
from typing import Any

from starlette.responses import JSONResponse, Response

from reticent.review.concerns import Concern, concerns_of
from reticent.review.hold import Hold, is_delegation
from reticent.review.learning import Learner
from reticent.review.tally import Tally
from reticent.server import reviews
from reticent.server.pages.rendering import HEADERS
from reticent.server.pages.review import draft, sentences
from reticent.server.pages.review.visit import Visit

PAGE = 10
_LONG = 20_000  # characters. A longer message is shown only on its own page.


@dataclass(frozen=True, repr=False)
class Card:
    """`ratings` are by topic."""

    hold: Hold
    concerns: list[Concern]
    ratings: dict[str, int]
    delegation: str  # the reason, if a level of delegation holds it
    followed: float | None = None  # when a like call passed after it was held

    @property
    def is_long(self) -> bool:
        return bool(self.hold.case) and len(str(self.hold.case and self.hold.case.sending.whole)) > _LONG

    @property
    def asks(self) -> bool:
        return any(concern.asks for concern in self.concerns)


def inbox(visit: Visit, status: int = 200, error: str | None = None) -> Response:
    """The oldest come first, so that a new hold never moves a button from under a finger."""
    waiting, start = list(visit.gate.store.holds.queue(visit.gate.person.id)), visit.number("start") or 0
    learner = Learner(visit.gate)
    version = "" if visit.gate.standing.broken else learner.file.version
    proposals = [(r, proposal, *sentences.rule(proposal)) for r, proposal in learner.proposals()]
    paging = {"count": len(waiting), "start": start, "size": PAGE}
    shown = _cards(visit, waiting[start : start + PAGE]) | {"proposals": proposals, "version": version}
    return visit.page("inbox.html", status, error=error, **paging, **shown)


def news(visit: Visit) -> Response:
    """For the page's script, which names each hold that it shows, with its revision."""
    waiting, start = visit.gate.store.holds.queue(visit.gate.person.id), visit.number("start") or 0
    shown = visit.request.query_params.getlist("shown")
    current = {f"{hold}.{revision}": hold for hold, revision in waiting.items()}
    new = [hold for key, hold in list(current.items())[start : start + PAGE] if key not in shown]
    html = visit.html("cards.html", **_cards(visit, new)) if new else ""
    over = [key for key in shown if key not in current]
    return JSONResponse({"count": len(waiting), "over": over, "html": html}, headers=HEADERS)


def one(visit: Visit, status: int = 200, error: str | None = None) -> Response:
    hold = reviews.find(visit.gate, visit.request.path_params["id"])
    return visit.page("hold.html", status, error=error, card=_card(visit, hold), **_shared(visit))


def _cards(visit: Visit, ids: list[str]) -> dict[str, Any]:
    holds = filter(None, map(visit.gate.store.holds.get, ids))
    return {"cards": [_card(visit, hold) for hold in holds if hold.state == "held"]} | _shared(visit)


def _shared(visit: Visit) -> dict[str, Any]:
    return {"draft": draft, "fixed": visit.gate.standing.broken or Learner(visit.gate).file.why_fixed()}


def _card(visit: Visit, hold: Hold) -> Card:
    if hold.case is None:
        return Card(hold, [], {}, "")
    given = {rating.topic: rating.harm for rating in visit.gate.store.ratings.find(hold.person, hold.id)}
    level = next((finding.reason for finding in hold.case.verdict.findings if is_delegation(finding)), "")
    followed = Tally(visit.gate.store.database, hold.person).followed(hold) if hold.state == "held" else None
    return Card(hold, concerns_of(visit.gate.standing.policy, hold.case), given, level, followed)
