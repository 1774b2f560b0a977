"""One client's messages on their way to a link. Each request runs as a task of its own."""

import logging
from collections.abc import Callable

import anyio
from anyio.abc import TaskGroup
from mcp_types import INTERNAL_ERROR, INVALID_REQUEST

from reticent.errors import failure
from reticent.server.mcp.link import Exchange, Link
from reticent.server.mcp.screen import READ, Screen, kind_of
from reticent.server.mcp.wire import CALL, CANCELLED, LISTEN, Json, RpcError, Send, at

MAX_RUNNING = 1000

log = logging.getLogger(__name__)


class Relay:
    def __init__(self, screen: Screen, link: Link, tasks: TaskGroup) -> None:
        self._screen, self._link, self._tasks = screen, link, tasks
        self._running: dict[object, Exchange] = {}

    def start(
        self, request: Json, send: Send, key: object, over: Callable[[], None] = lambda: None
    ) -> Exchange:
        """`send` gets its notifications, then its answer. `key` is its id. `over` marks any end."""
        if key in self._running:
            raise RpcError(INVALID_REQUEST, "a request with this id is still running", request["id"])
        if len(self._running) >= MAX_RUNNING:
            raise RpcError(INTERNAL_ERROR, f"{MAX_RUNNING:,} requests are running: wait", request["id"])
        exchange = self._running[key] = Exchange(request, self._screen.toward(send))
        self._tasks.start_soon(self._run, exchange, send, key, over)
        return exchange

    async def tell(self, message: Json) -> None:
        """A notification, or an answer to the server."""
        kind = kind_of(message)
        if kind in (CALL, READ):
            log.warning("%s came without an id, and was dropped", kind)
        elif kind != CANCELLED:
            await self._link.send(message)
        elif isinstance(key := at(message, "params", "requestId"), int | str) and key in self._running:
            self._running[key].cancellation = message["params"]
            self._running[key].scope.cancel()

    async def settle(self) -> None:
        """Until every request that will end by itself has its answer."""
        while any(exchange.request["method"] != LISTEN for exchange in self._running.values()):
            await anyio.sleep(0.02)

    async def _run(self, exchange: Exchange, send: Send, key: object, over: Callable[[], None]) -> None:
        try:
            with exchange.scope:
                try:
                    answer = await self._screen.answer(self._link, exchange)
                except RpcError as error:
                    answer = error.reply(exchange.request["id"])
                except Exception as error:
                    log.error("%s", failure(error))
                    problem = f"the request may or may not have run: {failure(error)}"
                    answer = RpcError(INTERNAL_ERROR, problem).reply(exchange.request["id"])
                # Its id is free as soon as the client can have the answer.
                self._running[exchange] = self._running.pop(key)
                key = exchange
                await send(answer)
        finally:
            del self._running[key]
            over()
