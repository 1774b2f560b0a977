"""One request from a reviewer who has signed in, and the pages that answer it."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

from starlette.requests import Request
from starlette.responses import Response

from reticent.language.visible import escaped
from reticent.review.gate import Gate
from reticent.review.harm import HARM
from reticent.review.wording import in_words, what_next, when
from reticent.server.pages.forms import Form
from reticent.server.pages.rendering import Site, see
from reticent.server.pages.review import sentences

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
    form: Form = field(default_factory=Form)
    said: tuple[str, ...] = ()  # keys of `NOTICES`, beside those in the query

    def number(self, name: str) -> int | None:
        """From the form or the query. Anything but digits counts as absent."""
        typed = self.form.get(name) or self.request.query_params.get(name, "")
        return int(typed) if re.fullmatch("[0-9]{1,9}", typed) else None

    def html(self, template: str, **values: Any) -> str:
        return SITE.html(template, **self._common() | values)

    def page(self, template: str, status: int = 200, **values: Any) -> Response:
        return SITE.page(template, status, **self._common() | values)

    def _common(self) -> dict[str, Any]:
        said = [*self.said, *self.request.query_params.getlist("say")]
        return {
            "csrf": self.csrf,
            "form": self.form,
            "person": self.gate.person,
            "broken": self.gate.standing.broken,
            "observing": self.gate.observing,
            "notices": [notice for key, notice in sentences.NOTICES.items() if key in said],
            "error": None,
            "harm": HARM,
        }


def go(path: str, *notices: str, **query: object) -> Response:
    """`notices` are keys of `NOTICES`, so that nothing personal goes into a URL."""
    return see(f"{ROOT}{path}?{urlencode({'say': notices, **query}, doseq=True)}".removesuffix("?"))
