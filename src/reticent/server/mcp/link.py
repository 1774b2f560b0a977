"""One connection to the server. Requests get ids of the link's own, so no answer reaches the wrong one."""

import json
import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field
from itertools import count
from typing import Any

import anyio
from mcp.shared.exceptions import SessionNotFoundError
from mcp.shared.message import ClientMessageMetadata, SessionMessage
from mcp.shared.subscriptions import SUBSCRIPTION_ID_META_KEY
from mcp_types import CONNECTION_CLOSED, PARSE_ERROR
from pydantic import ValidationError

from reticent.server.mcp.dialect import Dialect
from reticent.server.mcp.mending import mend_half_characters
from reticent.server.mcp.target import Target
from reticent.server.mcp.wire import (
    CANCELLED,
    LISTEN,
    Json,
    RpcError,
    Send,
    at,
    plain,
    stateless_version,
    typed,
)

_GONE = RpcError(CONNECTION_CLOSED, "the MCP server has gone, and the request may or may not have run")
_UNREADABLE = RpcError(PARSE_ERROR, "the request ran, but its answer is malformed or nests too deep")
_LIBRARY_SAYS = ("Failed to parse SSE", "Failed to parse JSON response", "Server response contains")

log = logging.getLogger(__name__)


@dataclass(eq=False, repr=False)
class Exchange:
    """A request as its sender wrote it. `send` takes the notifications that belong to it."""

    request: Json
    send: Send | None = None
    scope: anyio.CancelScope = field(default_factory=anyio.CancelScope)
    cancellation: Json = field(default_factory=dict)  # the sender's own words, such as a reason
    answer: Json = field(default_factory=_GONE.reply)
    answered: anyio.Event = field(default_factory=anyio.Event)


class Link:
    """`unsolicited` takes what the server sends that belongs to no request."""

    def __init__(self, outgoing: Any, unsolicited: Send) -> None:
        self._outgoing, self._unsolicited = outgoing, unsolicited
        self._numbers = count(1)
        self._waiting: dict[str, Exchange] = {}
        self.dialect, self.closed = Dialect(), anyio.Event()
        self.delivering = anyio.Lock()
        self._retired = False

    @property
    def ready(self) -> bool:
        return self.dialect.agreed and not self._retired and not self.closed.is_set()

    async def retire(self) -> None:
        """Waits for a delivery that has begun, and lets no other begin."""
        self._retired = True
        async with self.delivering:
            pass

    async def request(self, exchange: Exchange) -> Json:
        """The server's answer, under the sender's id. Cancelling this cancels it at the server."""
        number = next(self._numbers)
        message: Json = exchange.request | {"id": number}
        # Stateless clients share a link, and may all choose the same token.
        if stateless_version(message) and at(message, "params", "_meta", "progressToken") is not None:
            message["params"] = _with_meta(message["params"], "progressToken", number)
        self._waiting[str(number)] = exchange
        try:
            if await self.send(message):
                await exchange.answered.wait()
        except anyio.get_cancelled_exc_class():
            if message["method"] != "initialize":
                params = exchange.cancellation | {"requestId": number}
                with anyio.move_on_after(1, shield=True):
                    await self.send({"jsonrpc": "2.0", "method": CANCELLED, "params": params})
            raise
        finally:
            del self._waiting[str(number)]
        answer = exchange.answer | {"id": exchange.request["id"]}
        if (
            message["method"] == LISTEN
            and at(answer, "result", "_meta", SUBSCRIPTION_ID_META_KEY) is not None
        ):
            answer["result"] = _with_meta(answer["result"], SUBSCRIPTION_ID_META_KEY, answer["id"])
        return answer

    async def send(self, message: Json) -> bool:
        """False if the server has gone."""
        metadata = ClientMessageMetadata(headers=self.dialect.headers(message))
        try:
            await self._outgoing.send(SessionMessage(typed(message), metadata))
        except (anyio.BrokenResourceError, anyio.ClosedResourceError):
            return False
        self.dialect.said(message)
        return not self.closed.is_set()

    async def listen(self, incoming: Any) -> None:
        try:
            async for item in incoming:
                if isinstance(item, Exception):
                    log.warning("the MCP server wrote something that is not a message")
                    self._answered(_UNREADABLE.reply(_id_in(item)))
                elif "method" in (message := plain(item.message)):
                    await self._pass_on(message)
                else:
                    self._answered(message)
                    if getattr(item.metadata, "error_type", None) is SessionNotFoundError:
                        break
        finally:
            self.closed.set()
            for exchange in self._waiting.values():
                exchange.answered.set()

    def _answered(self, answer: Json) -> None:
        if str(at(answer, "error", "message")).startswith(_LIBRARY_SAYS):  # It does not say that it ran.
            answer = _UNREADABLE.reply(answer["id"])
        if (exchange := self._waiting.get(str(answer["id"]))) and not exchange.answered.is_set():
            self.dialect.heard(exchange.request, answer)
            exchange.answer = answer
            exchange.answered.set()

    async def _pass_on(self, message: Json) -> None:
        exchange, params = self._owner(message)
        await ((exchange and exchange.send) or self._unsolicited)(message | params)

    def _owner(self, message: Json) -> tuple[Exchange | None, Json]:
        """The request that a notification belongs to, and its params as that request's sender knows them."""
        params, method = message.get("params") or {}, message["method"]
        if found := self._waiting.get(str(at(params, "_meta", SUBSCRIPTION_ID_META_KEY))):
            params = _with_meta(params, SUBSCRIPTION_ID_META_KEY, found.request["id"])
        if method == CANCELLED:
            ended = self._waiting.get(str(params.get("requestId")))
            if ended and ended.request["method"] == LISTEN:
                found, params = ended, params | {"requestId": ended.request["id"]}
        elif method == "notifications/progress":
            for number, exchange in self._waiting.items():
                token = at(exchange.request, "params", "_meta", "progressToken")
                sent = int(number) if stateless_version(exchange.request) else token
                if token is not None and sent == params.get("progressToken"):
                    found, params = exchange, params | {"progressToken": token}
                    break
        return found, {"params": params} if found else {}


@asynccontextmanager
async def open_link(target: Target, unsolicited: Send) -> AsyncIterator[Link]:
    mend_half_characters()
    async with target.streams() as (incoming, outgoing), anyio.create_task_group() as tasks:
        link = Link(outgoing, unsolicited)
        tasks.start_soon(link.listen, incoming)
        yield link
        tasks.cancel_scope.cancel()


def _with_meta(holder: Json, key: str, value: Any) -> Json:
    return holder | {"_meta": holder["_meta"] | {key: value}}


def _id_in(error: Exception) -> Any:
    """Of an answer that the library could not read, so that its request does not wait for ever."""
    if isinstance(error, ValidationError):
        with suppress(ValueError, TypeError, RecursionError):
            given = error.errors()[0]["input"]
            message = json.loads(given) if isinstance(given, str | bytes) else given
            return None if at(message, "method") else at(message, "id")
    return None
