"""The audit of a sample of what passed."""

from starlette.responses import Response

from reticent.review.concerns import Concern, fields_told
from reticent.review.desk import ConflictError
from reticent.review.samples import Sample
from reticent.server.pages.review.deciding import ratings_in
from reticent.server.pages.review.visit import Page, Visit, go

_LISTED = 5
_SHARES = {0.0: "None", 0.01: "1 in 100", 0.1: "1 in 10", 1.0: "All"}


def show(visit: Visit) -> Response:
    gate, file = visit.gate, visit.policy_file()
    oversight, kept = gate.standing.policy.oversight, gate.store.samples
    return visit.page(
        "samples.html",
        samples=[(sample, _told(visit, sample)) for sample in kept.find(gate.person.id, limit=_LISTED)],
        count=kept.count(gate.person.id),
        oversight=oversight,
        shares={oversight.sample: f"{oversight.sample:.1%}"} | _SHARES,
        **file,
    )


def change(visit: Visit) -> Response:
    return _set_share(visit) if "share" in visit.form else _audit(visit)


PAGES = (Page("/samples", show, change),)


def _set_share(visit: Visit) -> Response:
    share = next((share for share in _SHARES if str(share) == visit.form["share"]), None)
    if share is not None:
        with visit.learner.file.editing(visit.form.get("version", "")) as editor:
            editor.set_oversight("sample", share)
    if share == 0:
        visit.gate.store.samples.remove(visit.gate.person.id)
    return go("/samples", "saved")


def _audit(visit: Visit) -> Response:
    form, gate, learner = visit.form, visit.gate, visit.learner
    if not (found := gate.store.samples.find(gate.person.id, form.get("sample", ""))):
        raise ConflictError("that message is no longer kept, so nothing was done")
    [sample] = found
    if marked := form.get("marked", "").strip():
        learner.mark(
            sample.id, sample.content, sample.summary["to"], marked, form.get("about", ""), kept=True
        )
    learner.rate(sample.id, ratings_in(visit, _told(visit, sample)), kept=True)
    gate.store.samples.remove(gate.person.id, sample.id)
    return go("" if learner.proposals() else "/samples", "audited", *["mark"] * bool(marked))


def _told(visit: Visit, sample: Sample) -> list[Concern]:
    return fields_told(visit.gate.standing.policy, sample.summary.get("told", []), sample.summary["to"])
