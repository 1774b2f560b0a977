"""Who is calling: a browser, known by its cookie, and the id that a researcher put in the link."""

import re
import secrets
from dataclasses import dataclass
from pathlib import Path

from starlette.requests import Request
from starlette.responses import Response

from reticent.errors import InputError
from reticent.server.pages.forms import Form, checked_form, csrf_token, set_cookie
from reticent.server.pages.rendering import Site

MAX_FORM_BYTES = 2**19

SITE = Site(Path(__file__).parent, "")

_COOKIE, _COOKIE_SECONDS = "visit", 30 * 24 * 3600


@dataclass(frozen=True, repr=False)
class Visit:
    request: Request
    browser: str
    participant: str  # "" if the link has no id

    @classmethod
    def of(cls, request: Request) -> "Visit":
        participant = request.query_params.get("id", "")
        if not re.fullmatch(r"([A-Za-z0-9][A-Za-z0-9_.-]{0,63})?", participant):
            raise InputError("The id in this link is not valid. Please ask whoever sent it for another.")
        cookie = request.cookies.get(_COOKIE, "")
        return cls(request, cookie if len(cookie) >= 32 else secrets.token_urlsafe(32), participant)

    def link(self, path: str = "/") -> str:
        """The id stays in every link, so that people who share a computer stay apart."""
        return f"{path}?id={self.participant}" if self.participant else path

    async def form(self) -> Form:
        return await checked_form(self.request, self.browser, MAX_FORM_BYTES)

    def page(self, template: str, status: int = 200, /, **values: object) -> Response:
        page = SITE.page(template, status, csrf=csrf_token(self.browser), link=self.link, **values)
        set_cookie(page, self.request, _COOKIE, self.browser, "/", _COOKIE_SECONDS)
        return page
