"""The client's side over streamable HTTP, at /mcp. The library's transport would answer for the server."""

from collections.abc import Mapping

import anyio
from anyio.streams.memory import MemoryObjectReceiveStream
from mcp.shared.inbound import ERROR_CODE_HTTP_STATUS, InboundLadderRejection, classify_inbound_request
from mcp_types import INVALID_PARAMS, INVALID_REQUEST, PARSE_ERROR
from starlette.requests import Request
from starlette.responses import Response
from starlette.types import Receive, Scope, Send

from reticent.server.access import Access
from reticent.server.border import Rates, json_body
from reticent.server.errors import ApiError
from reticent.server.mcp.sessions import Sessions
from reticent.server.mcp.wire import Json, RpcError, at, encoded, is_request, stateless_version, well_formed
from reticent.server.responding import cancel_on_disconnect

PATH = "/mcp"
_SESSION = "mcp-session-id"
_KEEP_ALIVE_SECONDS = 15
# A handler's own "invalid params" goes with 200.
_STATUS = {code: status for code, status in ERROR_CODE_HTTP_STATUS.items() if code != INVALID_PARAMS}


class Endpoint:
    def __init__(self, sessions: Sessions, access: Access, rates: Rates) -> None:
        self._sessions, self._access, self._rates = sessions, access, rates

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return
        try:
            await self._route(Request(scope, receive), send)
        except RpcError as error:
            await _json(error.reply(), 400)(scope, receive, send)
        except ApiError as error:
            reply = RpcError(
                PARSE_ERROR if error.code == "invalid_json" else INVALID_REQUEST, str(error)
            ).reply()
            await _json(reply, error.status, error.headers)(scope, receive, send)

    async def _route(self, request: Request, send: Send) -> None:
        if request.url.path.rstrip("/") != PATH:
            raise ApiError(404, "not_found", f"the MCP endpoint is {PATH}")
        gate, role = await anyio.to_thread.run_sync(self._access.who, request.headers.get("authorization"))
        if role != "agent":
            raise ApiError(403, "wrong_key", "this is the reviewer's key: give the agent its own")
        self._rates.take(gate.person.id)
        if request.method == "POST":
            await self._post(request, send)
            return
        if request.method not in ("GET", "DELETE") or _SESSION not in request.headers:
            raise ApiError(405, "bad_method", "without a session, only POST is served", {"allow": "POST"})
        session = self._sessions.named(request.headers[_SESSION])
        if request.method == "DELETE":
            self._sessions.end(session)
            await Response()(request.scope, request.receive, send)
            return
        with session.in_use():
            await _events(request, send, session.standing_stream.messages, {})

    async def _post(self, request: Request, send: Send) -> None:
        message = well_formed(await json_body(request))
        name, opens = request.headers.get(_SESSION), is_request(message) and message["method"] == "initialize"
        if version := is_request(message) and stateless_version(message):
            route = classify_inbound_request(
                message, headers=request.headers, supported_modern_versions=[version]
            )
            if isinstance(route, InboundLadderRejection):
                raise RpcError(route.code, route.message, message["id"])
        if opens or version or (name is None and not is_request(message)):
            session = await self._sessions.open(stateless=not opens)
        else:
            session = self._sessions.named(name)
        with session.in_use():
            if not is_request(message):
                await session.relay.tell(message)
                await Response(status_code=202)(request.scope, request.receive, send)
                return
            with session.answering(message) as messages:
                headers = {_SESSION: session.id} if opens else {}
                last = await _events(request, send, messages, headers, _STATUS if version else {})
        if opens and at(last, "result") is None:
            self._sessions.end(session)


async def _events(
    request: Request,
    send: Send,
    messages: MemoryObjectReceiveStream[Json],
    headers: Mapping[str, str],
    statuses: Mapping[int, int] | None = None,
) -> Json | None:
    """Sends them until they end or the client hangs up, and returns the last.

    With `statuses`, an answer that comes soon and alone goes as plain JSON, under its error's status.
    """
    started, last = False, None

    async def write(data: bytes, more: bool = True) -> None:
        nonlocal started
        if not started:
            stream = {"content-type": "text/event-stream", "cache-control": "no-store", **headers}
            raw = [(name.encode(), value.encode()) for name, value in stream.items()]
            await send({"type": "http.response.start", "status": 200, "headers": raw})
        started = True
        await send({"type": "http.response.body", "body": data, "more_body": more})

    async def pump() -> None:
        nonlocal last
        if statuses is None:
            await write(b"")
        while True:
            try:
                with anyio.fail_after(_KEEP_ALIVE_SECONDS):
                    last = await messages.receive()
            except TimeoutError:
                await write(b": waiting\n\n")
                continue
            except anyio.EndOfStream:
                return await write(b"", more=False)
            if not started and statuses is not None and "method" not in last:
                status = statuses.get(at(last, "error", "code"), 200)
                return await _json(last, status, headers)(request.scope, request.receive, send)
            await write(b"event: message\ndata: " + encoded(last) + b"\n\n")

    async with anyio.create_task_group() as tasks:
        tasks.start_soon(cancel_on_disconnect, request.receive, tasks.cancel_scope)
        await pump()
        tasks.cancel_scope.cancel()
    return last


def _json(message: Json, status: int, headers: Mapping[str, str] | None = None) -> Response:
    return Response(encoded(message), status, headers, "application/json")
