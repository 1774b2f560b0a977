"""The routes. There is no catch-all: what is not listed here is refused, and never forwarded."""

import time
from collections import Counter
from collections.abc import AsyncIterator, Collection
from contextlib import asynccontextmanager
from functools import partial

import anyio
from anyio.to_thread import run_sync
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from reticent.review.gate import Gate
from reticent.review.people import Role
from reticent.server import reviews, spec
from reticent.server.access import Access
from reticent.server.backend import Backend, UpstreamError
from reticent.server.border import Border, Rates, json_body
from reticent.server.chat.exchange import Exchange
from reticent.server.errors import ApiError
from reticent.server.metrics import Metrics
from reticent.server.pages.review.routes import review_routes
from reticent.server.responding import Responder
from reticent.server.running import sweeping

MAX_AT_ONCE = 256  # completions, for each person
_FORWARDED = ("openai-organization", "openai-project", "openai-beta")


class Api:
    def __init__(self, access: Access, backend: Backend, rates: Rates) -> None:
        self._access, self._backend, self._rates = access, backend, rates
        self._metrics, self._running = Metrics(), Counter[str]()

    def app(self, hosts: Collection[str] = ()) -> ASGIApp:
        routes = [
            Route("/v1/chat/completions", self.chat, methods=["POST"]),
            Route("/v1/models", self.models),
            Route("/v1/models/{name:path}", self.models),
            Route("/v1/check", self.check, methods=["POST"]),
            Route("/v1/reviews", self.reviews),
            Route("/v1/reviews/{id}", self.review),
            Route("/v1/reviews/{id}/collect", self.collect, methods=["POST"]),
            *(
                Route(f"/v1/reviews/{{id}}/{verb}", partial(self.decide, verb), methods=["POST"])
                for verb in reviews.DECISIONS
            ),
            *review_routes(self._access),
            Route("/health", self.health),
            Route("/metrics", self.metrics),
            Route("/openapi.json", lambda _: JSONResponse(spec.document())),
        ]
        middleware = [Middleware(self._counted), Middleware(Border, hosts)]
        handlers = {HTTPException: _no_such_route}
        app = Starlette(
            routes=routes, middleware=middleware, exception_handlers=handlers, lifespan=self._life
        )
        app.router.redirect_slashes = False
        return app

    async def chat(self, request: Request) -> Responder:
        gate, _ = await self._caller(request, "agent")
        body = await json_body(request)

        async def work(responder: Responder) -> None:
            exchange, person = None, gate.person.id
            self._running[person] += 1
            try:
                if self._running[person] > MAX_AT_ONCE:
                    problem = f"more than {MAX_AT_ONCE} requests at once: wait for some to end"
                    raise ApiError(429, "rate_limit_exceeded", problem, {"retry-after": "1"})
                forwarded = await self._forwarded(request)
                exchange = await run_sync(Exchange, gate, body, request.headers, forwarded)
                await exchange.run(self._backend, responder)
            finally:
                self._running[person] -= 1
                self._metrics.outcomes(person, exchange.screen.outcomes if exchange else ())

        return Responder(work)

    async def models(self, request: Request) -> Response:
        await self._caller(request, "agent")
        try:
            listed = await self._backend.models(await self._forwarded(request))
        except UpstreamError as error:
            return JSONResponse(error.body, error.status, error.headers)
        if "name" not in request.path_params:
            return JSONResponse(listed)
        # Found in the list, so that no text of the agent's goes upstream in a URL.
        for model in listed.get("data") or ():
            if model.get("id") == request.path_params["name"]:
                return JSONResponse(model)
        raise ApiError(404, "model_not_found", "there is no model of that name: see GET /v1/models")

    async def check(self, request: Request) -> Response:
        gate, role = await self._caller(request)
        sending, read = await run_sync(reviews.to_check, gate, await json_body(request), request.headers)
        if role == "reviewer":  # The owner tries a message: nothing is held or recorded.
            return JSONResponse((await run_sync(lambda: gate.standing.judge(sending, read))).as_dict())
        outcome = await run_sync(gate.submit, sending, reviews.VIA, read)
        self._metrics.outcomes(gate.person.id, [outcome])
        held = {"review_id": outcome.hold.id, "state": outcome.hold.state} if outcome.hold else {}
        return JSONResponse({"action": outcome.action, "review_id": None} | held)

    async def reviews(self, request: Request) -> Response:
        gate, _ = await self._caller(request, "reviewer")
        return JSONResponse(await run_sync(reviews.listed, gate, request.query_params.get("state", "held")))

    async def review(self, request: Request) -> Response:
        gate, role = await self._caller(request)
        hold = await run_sync(reviews.find, gate, request.path_params["id"])
        return JSONResponse(hold.as_dict() if role == "reviewer" else {"id": hold.id, "state": hold.state})

    async def collect(self, request: Request) -> Responder:
        gate, _ = await self._caller(request, "agent")

        async def work(responder: Responder) -> None:
            hold = await run_sync(reviews.collect, gate, request.path_params["id"])
            try:
                await responder.json(200, reviews.collected(hold), {})
            finally:
                with anyio.CancelScope(shield=True):
                    await run_sync(gate.finish, hold, responder.complete)

        return Responder(work)

    async def decide(self, verb: str, request: Request) -> Response:
        gate, _ = await self._caller(request, "reviewer")
        body = await json_body(request)
        return JSONResponse(await run_sync(reviews.decide, gate, request.path_params["id"], verb, body))

    async def health(self, request: Request) -> Response:
        broken = await run_sync(self._access.broken_policies)
        why = "a policy is broken, so everything outgoing is held for its owner: `reticent review` says why"
        return JSONResponse({"status": "degraded", "reason": why} if broken else {"status": "ok"})

    async def metrics(self, request: Request) -> Response:
        gate, role = await self._caller(request) if "authorization" in request.headers else (None, None)
        text = self._metrics.text(gate.person.id if gate and role == "reviewer" else None)
        return Response(text, headers={"content-type": CONTENT_TYPE_PLAIN_0_0_4})

    async def _caller(self, request: Request, needed: Role | None = None) -> tuple[Gate, Role]:
        gate, role = await run_sync(self._access.who, request.headers.get("authorization"))
        self._rates.take(f"{gate.person.id} {role}")
        if needed not in (None, role):
            raise ApiError(403, "wrong_key", f"this route needs the {needed}'s key")
        return gate, role

    async def _forwarded(self, request: Request) -> dict[str, str]:
        keyless = bool(self._access.only) and await run_sync(self._access.is_keyless)
        names = (*_FORWARDED, "authorization") if keyless else _FORWARDED
        return {name: value for name in names if (value := request.headers.get(name, "")) and value.isascii()}

    def _counted(self, app: ASGIApp) -> ASGIApp:
        async def counted(scope: Scope, receive: Receive, send: Send) -> None:
            began, status = time.perf_counter(), 499  # as nginx says that the client left first

            async def sending(message: Message) -> None:
                nonlocal status
                status = message.get("status", status)
                await send(message)

            await app(scope, receive, sending)
            if scope["type"] == "http":
                route = scope["route"].path if "route" in scope else "other"
                self._metrics.request(route, status, time.perf_counter() - began)

        return counted

    @asynccontextmanager
    async def _life(self, app: Starlette) -> AsyncIterator[None]:
        async with sweeping(self._access.store):
            yield
        await self._backend.aclose()


def _no_such_route(request: Request, error: Exception) -> Response:
    assert isinstance(error, HTTPException)
    problem = "Reticent does not check this route or method, so it is refused: use POST /v1/chat/completions"
    return ApiError(error.status_code, "unchecked_route", problem, error.headers).response()
