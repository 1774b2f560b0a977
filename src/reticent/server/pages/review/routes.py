"""The page's routes. All but the sign-in need a reviewer's login, and every form needs its token."""

import secrets
from collections.abc import Awaitable, Callable, Collection
from functools import partial
from importlib import import_module

from anyio.to_thread import run_sync
from starlette.applications import Starlette
from starlette.middleware import Middleware
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.routing import BaseRoute, Route

from reticent.review.gate import Gate
from reticent.review.logins import LOGIN_SECONDS
from reticent.review.people import hashed
from reticent.server.access import Access
from reticent.server.border import MAX_BODY_BYTES, Border, Rates
from reticent.server.errors import ApiError
from reticent.server.pages.forms import Form, caller, checked_form, csrf_token, set_cookie
from reticent.server.pages.review.visit import ROOT, SITE, Page, Visit, go
from reticent.server.running import sweeping

SIGN_INS, VISITS = 30, 1200  # a minute: from one address, and by one person
SMALL_FORM = 4096

# A module that is named here serves its own `PAGES`, and this is their order in the navigation.
_MODULES = ("deciding", "policy", "history", "samples")
_PAGES: list[Page] = [page for name in _MODULES for page in import_module(f"{__package__}.{name}").PAGES]


def review_routes(access: Access) -> list[BaseRoute]:
    door = _Door(access)
    return [
        *(
            Route(
                ROOT + page.path,
                partial(_as_page, partial(door.visit, page)),
                methods=["GET", "POST"] if page.change else ["GET"],
            )
            for page in _PAGES
        ),
        Route(f"{ROOT}/sign-in", partial(_as_page, door.sign_in), methods=["POST"]),
        Route(f"{ROOT}/sign-out", partial(_as_page, door.sign_out), methods=["POST"]),
        *(Route(path, lambda _: go("")) for path in (f"{ROOT}/", f"{ROOT}/sign-in")),
        SITE.files,
    ]


def review_app(access: Access, hosts: Collection[str]) -> Starlette:
    """The page, with no proxy."""
    routes = [*review_routes(access), Route("/", lambda _: go(""))]
    return Starlette(
        routes=routes, middleware=[Middleware(Border, hosts)], lifespan=lambda _: sweeping(access.store)
    )


def signed_in(access: Access, request: Request) -> Gate | None:
    """It blocks. The gate of the reviewer whose login the request bears."""
    key = access.store.logins.key_of(_cookie(request))
    return access.reviewer(key) if key else None


class _Door:
    def __init__(self, access: Access) -> None:
        self._access, self._logins = access, access.store.logins
        self._sign_ins, self._visits = Rates(SIGN_INS, "wait a minute"), Rates(VISITS, "close some tabs")

    async def visit(self, page: Page, request: Request) -> Response:
        cookie, is_form = _cookie(request), request.method == "POST"
        if not (gate := await run_sync(signed_in, self._access, request)):
            return _sign_in_page(request, "your login has run out, so nothing was done" if is_form else None)
        self._visits.take(gate.person.id)
        form = await checked_form(request, cookie, MAX_BODY_BYTES) if is_form else Form()
        return await run_sync(page.answer, Visit(request, gate, csrf_token(cookie), _PAGES, form))

    async def sign_in(self, request: Request) -> Response:
        self._sign_ins.take(caller(request))
        key = (await checked_form(request, _cookie(request), SMALL_FORM)).get("key", "").strip()
        if not (gate := await run_sync(self._access.reviewer, hashed(key))):
            return _sign_in_page(request, "that is not a reviewer key of this server")
        # A new cookie, so that one which was planted beforehand opens nothing.
        cookie = await run_sync(self._logins.add, gate.person.id, key)
        return _with_cookie(go(""), request, cookie)

    async def sign_out(self, request: Request) -> Response:
        await checked_form(request, _cookie(request), SMALL_FORM)
        await run_sync(self._logins.remove, _cookie(request))
        return go("")


async def _as_page(answer: Callable[[Request], Awaitable[Response]], request: Request) -> Response:
    try:
        return await answer(request)
    except ClientDisconnect:
        raise
    except Exception as error:
        fault = ApiError.of(error)
        page = SITE.page("problem.html", fault.status, error=str(fault))
        page.headers.update(fault.headers)
        return page


def _sign_in_page(request: Request, error: str | None) -> Response:
    cookie = _cookie(request) or secrets.token_urlsafe(32)
    page = SITE.page("sign_in.html", 401, csrf=csrf_token(cookie), error=error)
    return page if _cookie(request) else _with_cookie(page, request, cookie)


def _cookie(request: Request) -> str:
    return request.cookies.get(_cookie_name(request), "")


def _with_cookie(response: Response, request: Request, cookie: str) -> Response:
    set_cookie(response, request, _cookie_name(request), cookie, ROOT, LOGIN_SECONDS)
    return response


def _cookie_name(request: Request) -> str:
    """Servers on one host share their cookies."""
    return f"reticent-review-{request.url.port or 0}"
