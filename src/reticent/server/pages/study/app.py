"""The routes. One address shows whichever step is due, so there is no earlier page to go back to."""

from collections.abc import Awaitable, Callable, Collection, Mapping
from dataclasses import replace

from anyio.to_thread import run_sync
from starlette.applications import Starlette
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.routing import Route
from starlette.types import ASGIApp

from reticent.errors import InputError
from reticent.server.border import Border, Rates
from reticent.server.errors import ApiError
from reticent.server.pages.forms import Form, caller
from reticent.server.pages.rendering import see
from reticent.server.pages.study.result import ResultPages, marked_draft
from reticent.server.pages.study.visit import SITE, Visit
from reticent.study.design import Design
from reticent.study.procedure import Step, steps
from reticent.study.register import Register
from reticent.study.sitting import Sitting
from reticent.study.submission import checked_answers

Handler = Callable[[Visit, Form], Response]

_APOLOGIES = {
    400: "The form could not be read. Please load the page again.",
    403: "The form was out of date, or cookies are off. Please allow them, and load the page again.",
    413: "That was too long to save. Please go back and shorten it.",
    429: "Too many requests came from your network. Please wait a minute, then reload this page.",
}


class StudyPages:
    """With `result`, someone is alone and gets a check-up. Without, a researcher gets their answers."""

    def __init__(
        self,
        design: Design,
        register: Register,
        result: ResultPages | None = None,
        participants: int = 10_000,
        rate: int = 600,
    ) -> None:
        self._design, self._register, self._result = design, register, result
        self._participants = participants
        self._requests, self._starts = Rates(rate), Rates(max(rate // 10, 1))

    def app(self, hosts: Collection[str] = ()) -> ASGIApp:
        handlers: dict[tuple[str, str], Handler] = {
            ("GET", "/"): self._show,
            ("POST", "/"): self._submit,
        }
        if self._result:
            handlers |= {
                ("POST", "/labels"): self._result.correct,
                ("GET", "/policy.toml"): self._result.policy,
            }
        routes = [Route(path, self._endpoint(h), methods=[method]) for (method, path), h in handlers.items()]
        return Border(Starlette(routes=[*routes, SITE.files]), hosts)

    def _endpoint(self, handler: Handler) -> Callable[[Request], Awaitable[Response]]:
        async def endpoint(request: Request) -> Response:
            again = "/"
            try:
                self._requests.take(caller(request))
                again = (visit := Visit.of(request)).link()
                return await run_sync(
                    handler, visit, await visit.form() if request.method == "POST" else Form()
                )
            except ClientDisconnect:
                raise
            except InputError as error:
                return SITE.page("sorry.html", 409, problem=str(error), again=None)
            except Exception as error:
                status = (known := ApiError.of(error)).status
                problem = _APOLOGIES.get(
                    status, "That could not be saved. Please reload this page in a moment."
                )
                # Only a reload sends the form again; a link would lose what was typed.
                page = SITE.page(
                    "sorry.html", status, problem=problem, again=again if status in (400, 403) else None
                )
                page.headers.update(known.headers)
                return page

        return endpoint

    def _show(self, visit: Visit, _: Form) -> Response:
        if not (sitting := self._register.find(visit.browser, visit.participant)):
            return self._welcome(visit)
        if not sitting.finished:
            return self._step(visit, sitting, {}, {})
        if self._result and not visit.participant:
            # With no id, the address and its policy would be the next scenario's once that is begun.
            return see(replace(visit, participant=sitting.participant).link())
        if self._result:
            return self._result.page(visit, sitting)
        return visit.page("thanks.html", code=self._design.completion_code)

    def _submit(self, visit: Visit, form: Form) -> Response:
        if not (sitting := self._register.find(visit.browser, visit.participant)):
            return self._begin(visit, form) if form.get("step") == "start" else see(visit.link())
        if sitting.finished or form.get("step") != str(sitting.step):
            return see(visit.link())
        every = self._steps(sitting)
        answers, problems = checked_answers(every[sitting.step], sitting.scenario, form)
        if problems:
            return self._step(visit, sitting, form, problems)
        self._register.record(sitting, answers, last=sitting.step + 1 == len(every))
        return see(visit.link())

    def _begin(self, visit: Visit, form: Form) -> Response:
        if self._design.consent.strip() and form.get("consent") != "yes":
            return self._welcome(visit, refused=True)
        self._starts.take(caller(visit.request))
        self._register.admit(visit.browser, visit.participant, self._design, self._participants)
        return see(visit.link())

    def _welcome(self, visit: Visit, refused: bool = False) -> Response:
        consent, alone = self._design.consent.strip(), bool(self._result)
        return visit.page(
            "welcome.html", 422 if refused else 200, consent=consent, alone=alone, refused=refused
        )

    def _step(
        self, visit: Visit, sitting: Sitting, typed: Mapping[str, str], problems: Mapping[str, str]
    ) -> Response:
        every = self._steps(sitting)
        return visit.page(
            f"{every[sitting.step].name}.html",
            422 if problems else 200,
            sitting=sitting,
            scenario=sitting.scenario,
            questions=every[sitting.step].questions,
            total=len(every),
            typed=typed,
            problems=problems,
            marked_draft=marked_draft,
        )

    def _steps(self, sitting: Sitting) -> tuple[Step, ...]:
        return steps(sitting.design, sitting.scenario, alone=bool(self._result))
