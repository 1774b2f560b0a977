"""One request from a reviewer who has signed in, and the page that answers it."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

from starlette.requests import Request
from starlette.responses import Response

from reticent.errors import InputError
from reticent.language.visible import escaped
from reticent.review.gate import Gate
from reticent.review.harm import HARM
from reticent.review.learning import Learner
from reticent.review.tally import Tally
from reticent.review.wording import in_words, what_next, when
from reticent.server.errors import ApiError
from reticent.server.pages.forms import Form
from reticent.server.pages.rendering import Site, see
from reticent.server.pages.review import draft, sentences

ROOT = "/review"
SITE = Site(
    Path(__file__).parent,
    ROOT,
    {
        "visible": lambda text: escaped(text.replace("\r\n", "\n")),
        "when": when,
        "what_next": lambda hold: what_next(hold).replace("`", ""),
        "item": lambda item: in_words(item).replace("_", " "),
        "readers": sentences.readers,
        "audience": sentences.audience,
        "flow": sentences.flow,
        "why": sentences.why,
        "sentence": sentences.capitalised,
    },
)


@dataclass(frozen=True, repr=False)
class Visit:
    """`form` is empty unless one was sent with its token."""

    request: Request
    gate: Gate
    csrf: str
    pages: Sequence["Page"]
    form: Form = field(default_factory=Form)
    said: tuple[str, ...] = ()  # keys of `NOTICES`, beside those in the query
    refusal: ApiError | None = None  # why the form did nothing

    @property
    def learner(self) -> Learner:
        return Learner(self.gate)

    @property
    def tally(self) -> Tally:
        return Tally(self.gate.store.database, self.gate.person.id)

    def policy_file(self) -> dict[str, str | None]:
        """Its `version`, and why it is `fixed`, if so. Take these before the policy that is shown."""
        if broken := self.gate.standing.broken:
            return {"version": "", "fixed": broken}
        file = self.learner.file
        return {"version": file.version, "fixed": file.why_fixed()}

    def number(self, name: str) -> int | None:
        """From the form or the query. Anything but digits counts as absent."""
        typed = self.form.get(name) or self.request.query_params.get(name, "")
        return int(typed) if re.fullmatch("[0-9]{1,9}", typed) else None

    def html(self, template: str, **values: Any) -> str:
        return SITE.html(template, **self._common() | values)

    def page(self, template: str, **values: Any) -> Response:
        return SITE.page(template, self.refusal.status if self.refusal else 200, **self._common() | values)

    def _common(self) -> dict[str, Any]:
        said = [*self.said, *self.request.query_params.getlist("say")]
        return {
            "csrf": self.csrf,
            "form": self.form,
            "person": self.gate.person,
            "broken": self.gate.standing.broken,
            "observing": self.gate.observing,
            "notices": [notice for key, notice in sentences.NOTICES.items() if key in said],
            "error": self.refusal and str(self.refusal),
            "links": {ROOT + page.path: page.label for page in self.pages if page.label},
            "here": self.request.url.path,
            "harm": HARM,
            "draft": draft,
        }


@dataclass(frozen=True)
class Page:
    """`path` lies under ROOT. With a `label`, it is in the navigation."""

    path: str
    show: Callable[[Visit], Response]
    change: Callable[[Visit], Response] | None = None  # what its forms do
    label: str = ""

    def answer(self, visit: Visit) -> Response:
        """A form that is refused gives the page again, with the reason and all that was typed."""
        if visit.request.method != "POST" or self.change is None:
            return self.show(visit)
        try:
            return self.change(visit)
        except InputError as error:
            return self.show(replace(visit, refusal=ApiError.of(error)))


def go(path: str, *notices: str, **query: object) -> Response:
    """`notices` are keys of `NOTICES`, so that nothing personal goes into a URL."""
    return see(f"{ROOT}{path}?{urlencode({'say': notices, **query}, doseq=True)}".removesuffix("?"))
