"""The history view, and the audit of a sample of what passed."""

from collections import Counter

from starlette.responses import Response

from reticent.errors import InputError
from reticent.review.concerns import Concern, fields_told
from reticent.review.desk import ConflictError
from reticent.review.learning import Learner
from reticent.review.samples import Sample
from reticent.review.tally import LATEST, Tally
from reticent.server.errors import ApiError
from reticent.server.pages.review import draft
from reticent.server.pages.review.deciding import ratings_in
from reticent.server.pages.review.visit import Visit, go

PAGE = 50
_RECIPIENTS, _SAMPLES = 20, 5
_SHOWN = {"all": ("pass", "hold", "block"), "passed": ("pass",), "held": ("hold",), "blocked": ("block",)}
_SHARES = {0.0: "None", 0.01: "1 in 100", 0.1: "1 in 10", 1.0: "All"}


def view(visit: Visit) -> Response:
    tally, start = Tally(visit.gate.store.database, visit.gate.person.id), visit.number("start") or 0
    show = show if (show := visit.request.query_params.get("show", "")) in _SHOWN else "all"
    weeks, recipients, first = tally.weeks(), tally.recipients(), visit.number("recipient") or 0
    totals = sum(weeks.values(), Counter[str]())
    return visit.page(
        "history.html",
        weeks=weeks,
        totals=totals,
        olr=tally.objective(),
        slr=tally.subjective(),
        recipients=recipients[first : first + _RECIPIENTS],
        recipients_paging=(first, _RECIPIENTS, len(recipients)),
        latest=LATEST,
        show=show,
        shows=_SHOWN,
        entries=tally.entries(_SHOWN[show], start, PAGE),
        paging=(start, PAGE, tally.count(_SHOWN[show])),
        sampled=visit.gate.store.samples.count(visit.gate.person.id),
    )


def samples(visit: Visit, status: int = 200, error: str | None = None) -> Response:
    gate, file = visit.gate, Learner(visit.gate).file
    version, fixed = ("", broken) if (broken := gate.standing.broken) else (file.version, file.why_fixed())
    oversight, kept = gate.standing.policy.oversight, gate.store.samples
    return visit.page(
        "samples.html",
        status,
        error=error,
        samples=[(sample, _told(visit, sample)) for sample in kept.find(gate.person.id, limit=_SAMPLES)],
        count=kept.count(gate.person.id),
        oversight=oversight,
        shares={oversight.sample: f"{oversight.sample:.1%}"} | _SHARES,
        version=version,
        fixed=fixed,
        draft=draft,
    )


def change(visit: Visit) -> Response:
    try:
        return _set_share(visit) if "share" in visit.form else _audit(visit)
    except InputError as error:
        return samples(visit, ApiError.of(error).status, str(error))


def _set_share(visit: Visit) -> Response:
    share = next((share for share in _SHARES if str(share) == visit.form["share"]), None)
    if share is not None:
        with Learner(visit.gate).file.editing(visit.form.get("version", "")) as editor:
            editor.set_oversight("sample", share)
    if share == 0:
        visit.gate.store.samples.remove(visit.gate.person.id)
    return go("/samples", "saved")


def _audit(visit: Visit) -> Response:
    form, gate, learner = visit.form, visit.gate, Learner(visit.gate)
    if not (found := gate.store.samples.find(gate.person.id, form.get("sample", ""))):
        raise ConflictError("that message is no longer kept, so nothing was done")
    if marked := form.get("marked", "").strip():
        learner.mark(
            found[0].id, found[0].content, found[0].summary["to"], marked, form.get("about", ""), kept=True
        )
    learner.rate(found[0].id, ratings_in(visit, _told(visit, found[0])), kept=True)
    gate.store.samples.remove(gate.person.id, found[0].id)
    return go("" if learner.proposals() else "/samples", "audited", *["mark"] * bool(marked))


def _told(visit: Visit, sample: Sample) -> list[Concern]:
    return fields_told(visit.gate.standing.policy, sample.summary.get("told", []), sample.summary["to"])
