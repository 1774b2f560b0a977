"""The queue's pages, and what their forms do: decide on a hold, and accept or dismiss a proposed rule."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from starlette.responses import Response

from reticent.errors import InputError
from reticent.review.concerns import Concern, Disclosure, concerns_of
from reticent.review.desk import Desk, FoundMoreError, StaleError, StoppedError, open_case
from reticent.review.harm import HARM
from reticent.review.hold import Case, Hold
from reticent.review.learning import texts_in
from reticent.server import reviews
from reticent.server.pages.forms import Form
from reticent.server.pages.review import draft, queue
from reticent.server.pages.review.visit import Page, Visit, go


def decide(visit: Visit) -> Response:
    hold = reviews.find(visit.gate, visit.request.path_params["id"])
    try:
        return _decided(visit, hold, visit.form.get("do", ""))
    except StoppedError as error:
        if not isinstance(error, FoundMoreError):
            _show_what_blocks(visit, hold)
        raise


def settle(visit: Visit) -> Response:
    form, learner = visit.form, visit.learner
    if form.get("do") != "accept":
        learner.dismiss(form.get("topic", ""))
        return go("", "dismiss")
    harm, scope = visit.number("harm") or 0, visit.number("scope") or 0
    learner.accept(form.get("review", ""), form.get("topic", ""), harm, scope, form.get("version", ""))
    return go("", "accept")


PAGES = (
    Page("", queue.inbox, settle, "Waiting"),
    Page("/news", queue.news),
    Page("/holds/{id}", queue.one, decide),
)


def ratings_in(visit: Visit, concerns: Sequence[Concern]) -> list[tuple[Disclosure, int]]:
    typed = [(concern.disclosure, visit.number(f"harm/{concern.disclosure.topic}")) for concern in concerns]
    return [(disclosure, harm) for disclosure, harm in typed if harm and harm <= len(HARM)]


def _decided(visit: Visit, hold: Hold, verb: str) -> Response:
    case, desk, learner = open_case(hold), Desk(visit.gate), visit.learner
    if visit.number("revision") != hold.revision:
        raise StaleError
    concerns = concerns_of(visit.gate.standing.policy, case)
    rated = ratings_in(visit, concerns)
    match verb:
        case "safer":
            if case.safer is None:
                raise InputError("it has no safer version: edit it, or reject it")
            _refuse_unfinished(visit, case, case.safer)
            hold = desk.approve(hold, safer=True)
        case "send":
            if len(rated) < len(concerns):
                raise InputError("it was not sent: first rate the harm of each finding")
            _refuse_unfinished(visit, case, case.sending.content)
            hold = desk.approve(hold)
        case "edit":
            _refuse_marked(visit, content := draft.edited(case.sending, visit.form))
            hold = desk.edit(hold, content)
            hold, verb = (hold, "found") if open_case(hold).concerns else (desk.approve(hold), verb)
        case "mark":
            open_case(hold, ("held",))
            marked, about = visit.form.get("marked", ""), visit.form.get("about", "")
            learner.mark(hold.id, case.sending.whole, case.summary()["to"], marked, about, kept=False)
            hold = desk.recheck(hold)
        case "reject":
            hold = desk.reject(hold)
        case _:
            raise InputError("nothing was done: choose one of the buttons")
    silences = learner.rate(hold.id, rated, kept=verb == "send")
    if verb == "mark" and draft.is_changed(draft.boxes(case.sending), visit.form):
        # A redirect would lose the edit.
        typed = Form([(name, text) for name, text in visit.form.items() if name.startswith("text")])
        return queue.one(replace(visit, form=typed, said=(verb,)))
    return go(f"/holds/{hold.id}" if hold.state == "held" else "", verb, *sorted(silences))


def _refuse_unfinished(visit: Visit, case: Case, going: Any) -> None:
    """Whoever has typed an edit or marked text may think that the button takes account of it."""
    if draft.is_changed(draft.boxes(case.sending), visit.form):
        raise InputError("it was not sent, since you began an edit: send your version, or take the edit out")
    _refuse_marked(visit, going)


def _refuse_marked(visit: Visit, going: Any) -> None:
    marked = " ".join(visit.form.get("marked", "").casefold().split())
    if marked and any(marked in text.casefold() for text in texts_in(going)):
        raise InputError("it was not sent, since it has text that you marked: keep that secret, or unmark it")


def _show_what_blocks(visit: Visit, hold: Hold) -> None:
    """The policy has tightened since it was held. An edit that is blocked was never stored."""
    if visit.form.get("do") != "edit":
        with suppress(InputError):
            Desk(visit.gate).recheck(hold)
