"""The queue and each hold's own page, as they are shown."""

from dataclasses import dataclass

from starlette.responses import JSONResponse, Response

from reticent.review.concerns import Concern, concerns_of
from reticent.review.hold import Hold, is_delegation
from reticent.server import reviews
from reticent.server.pages.rendering import HEADERS
from reticent.server.pages.review import sentences
from reticent.server.pages.review.visit import Visit

_LISTED = 10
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
        return self.hold.case is not None and len(str(self.hold.case.sending.whole)) > _LONG

    @property
    def asks(self) -> bool:
        return any(concern.asks for concern in self.concerns)


def inbox(visit: Visit) -> Response:
    """The oldest come first, so that a new hold never moves a button from under a finger."""
    waiting, start = list(visit.gate.store.holds.queue(visit.gate.person.id)), visit.number("start") or 0
    file = visit.policy_file()
    proposals = [(r, proposal, *sentences.rule(proposal)) for r, proposal in visit.learner.proposals()]
    paging = {"count": len(waiting), "start": start, "size": _LISTED}
    cards = _cards(visit, waiting[start : start + _LISTED])
    return visit.page("inbox.html", cards=cards, proposals=proposals, **paging, **file)


def news(visit: Visit) -> Response:
    """For the page's script, which names each hold that it shows, with its revision."""
    waiting, start = visit.gate.store.holds.queue(visit.gate.person.id), visit.number("start") or 0
    shown = visit.request.query_params.getlist("shown")
    current = {f"{hold}.{revision}": hold for hold, revision in waiting.items()}
    new = [hold for key, hold in list(current.items())[start : start + _LISTED] if key not in shown]
    html = visit.html("cards.html", cards=_cards(visit, new), **visit.policy_file()) if new else ""
    over = [key for key in shown if key not in current]
    return JSONResponse({"count": len(waiting), "over": over, "html": html}, headers=HEADERS)


def one(visit: Visit) -> Response:
    hold = reviews.find(visit.gate, visit.request.path_params["id"])
    return visit.page("hold.html", card=_card(visit, hold), **visit.policy_file())


def _cards(visit: Visit, ids: list[str]) -> list[Card]:
    holds = filter(None, map(visit.gate.store.holds.get, ids))
    return [_card(visit, hold) for hold in holds if hold.state == "held"]


def _card(visit: Visit, hold: Hold) -> Card:
    if hold.case is None:
        return Card(hold, [], {}, "")
    given = {rating.topic: rating.harm for rating in visit.gate.store.ratings.find(hold.person, hold.id)}
    level = next((finding.reason for finding in hold.case.verdict.findings if is_delegation(finding)), "")
    followed = visit.tally.followed(hold) if hold.state == "held" else None
    return Card(hold, concerns_of(visit.gate.standing.policy, hold.case), given, level, followed)
