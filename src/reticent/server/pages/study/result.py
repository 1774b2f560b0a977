"""The last page of a check-up: what the person missed, their corrections, and their policy."""

import secrets

from starlette.responses import Response

from reticent.review.harm import HARM, HARMFUL
from reticent.server.pages.forms import Form
from reticent.server.pages.rendering import HEADERS, see
from reticent.server.pages.study.visit import Visit
from reticent.study.checkup import CheckUp
from reticent.study.concern import is_concern
from reticent.study.disclosure import DraftLabeller
from reticent.study.passages import cut
from reticent.study.procedure import DELEGATIONS
from reticent.study.proposal import proposed_policy
from reticent.study.register import Register
from reticent.study.sitting import Sitting


def marked_draft(sitting: Sitting) -> list[tuple[str, str]]:
    """The agent's draft in pieces, each with its class. What they found harmful is "high"."""
    listed = [
        (item.quote, "high" if int(sitting.answers.get(f"harm_{number}", 0)) >= HARMFUL else "listed")
        for number, item in enumerate(sitting.scenario.items, 1)
    ]
    return cut(sitting.scenario.draft, [*((passage, "high") for passage in sitting.highlights), *listed])


class ResultPages:
    def __init__(self, register: Register, labeller: DraftLabeller) -> None:
        self._register, self._labeller = register, labeller

    def page(self, visit: Visit, sitting: Sitting) -> Response:
        checkup = CheckUp.of(sitting, told := self._told(sitting))
        automatic = {f"leak_{number}": label for number, label in enumerate(told, 1)}
        automatic["concern_choice"] = is_concern(sitting.answers["choice_reason"])
        labels = {name: "" if label is None else str(int(label)) for name, label in automatic.items()}
        return visit.page(
            "result.html",
            sitting=sitting,
            scenario=sitting.scenario,
            checkup=checkup,
            labels={name: sitting.answers.get(name, label) for name, label in labels.items()},
            corrected=any(name in sitting.answers for name in labels),
            policy=checkup and proposed_policy(checkup),
            marked_draft=marked_draft,
            delegations=DELEGATIONS,
            scale=HARM,
            another=f"/?id={secrets.token_hex(4)}",
        )

    def correct(self, visit: Visit, form: Form) -> Response:
        if sitting := self._finished(visit):
            names = [*(f"leak_{n}" for n in range(1, len(sitting.scenario.items) + 1)), "concern_choice"]
            given = {name: form[name] for name in names if form.get(name) in ("0", "1")}
            self._register.record(sitting, given, last=True)
        return see(visit.link())

    def policy(self, visit: Visit, _: Form) -> Response:
        sitting = self._finished(visit)
        if not (checkup := sitting and CheckUp.of(sitting, self._told(sitting))):
            return see(visit.link())
        saved = {"content-disposition": 'attachment; filename="policy.toml"'}
        return Response(proposed_policy(checkup), 200, HEADERS | saved, "application/toml; charset=utf-8")

    def _finished(self, visit: Visit) -> Sitting | None:
        sitting = self._register.find(visit.browser, visit.participant)
        return sitting if sitting and sitting.finished else None

    def _told(self, sitting: Sitting) -> list[bool | None]:
        return self._labeller.told(sitting.answers["draft"], sitting.scenario)
