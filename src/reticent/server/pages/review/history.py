"""The history: what went to whom, what was stopped, and how often the owner was interrupted."""

from collections import Counter

from starlette.responses import Response

from reticent.review.tally import LATEST
from reticent.server.pages.review.visit import Page, Visit

_MESSAGES, _RECIPIENTS = 50, 20  # on a page
_SHOWN = {"all": ("pass", "hold", "block"), "passed": ("pass",), "held": ("hold",), "blocked": ("block",)}


def show(visit: Visit) -> Response:
    tally, start = visit.tally, visit.number("start") or 0
    which = asked if (asked := visit.request.query_params.get("show", "")) in _SHOWN else "all"
    weeks, recipients, first = tally.weeks(), tally.recipients(), visit.number("recipient") or 0
    return visit.page(
        "history.html",
        weeks=weeks,
        totals=sum(weeks.values(), Counter[str]()),
        olr=tally.objective(),
        slr=tally.subjective(),
        recipients=recipients[first : first + _RECIPIENTS],
        recipients_paging=(first, _RECIPIENTS, len(recipients)),
        latest=LATEST,
        show=which,
        shows=_SHOWN,
        entries=tally.entries(_SHOWN[which], start, _MESSAGES),
        paging=(start, _MESSAGES, tally.count(_SHOWN[which])),
        sampled=visit.gate.store.samples.count(visit.gate.person.id),
    )


PAGES = (Page("/history", show, label="History"),)
