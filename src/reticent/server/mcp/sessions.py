"""Clients over HTTP. Each that shakes hands gets a link of its own; stateless ones share one."""

import logging
import math
import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import anyio
from anyio.abc import TaskGroup, TaskStatus
from anyio.streams.memory import MemoryObjectReceiveStream

from reticent.errors import InputError, failure
from reticent.server.errors import ApiError
from reticent.server.mcp.link import Link, open_link
from reticent.server.mcp.relay import Relay
from reticent.server.mcp.screen import Screen
from reticent.server.mcp.target import Target
from reticent.server.mcp.wire import LISTEN, Json

MAX_SESSIONS, IDLE_SECONDS = 32, 1800
_BACKLOG = 1000
_SHARED = "shared"

log = logging.getLogger(__name__)


class Outbox:
    """What one response will carry. A client that does not read loses notifications, and stalls nobody."""

    def __init__(self) -> None:
        self._in, self.messages = anyio.create_memory_object_stream[Json](math.inf)
        self.close = self._in.close

    async def send(self, message: Json) -> None:
        if "id" in message or self._in.statistics().current_buffer_used < _BACKLOG:
            with suppress(anyio.BrokenResourceError, anyio.ClosedResourceError):
                self._in.send_nowait(message)


class Session:
    relay: Relay

    def __init__(self, stateless: bool) -> None:
        self.id, self.stateless = _SHARED if stateless else secrets.token_urlsafe(24), stateless
        self.ended, self.standing_stream = anyio.Event(), Outbox()
        self._answering: list[Outbox] = []
        self._users, self._last_used = 0, anyio.current_time()

    @property
    def idle_seconds(self) -> float:
        return 0 if self._users else anyio.current_time() - self._last_used

    @contextmanager
    def in_use(self) -> Iterator[None]:
        self._users += 1
        try:
            yield
        finally:
            self._users, self._last_used = self._users - 1, anyio.current_time()

    @contextmanager
    def answering(self, request: Json) -> Iterator[MemoryObjectReceiveStream[Json]]:
        outbox = Outbox()

        def over() -> None:
            outbox.close()
            with suppress(ValueError):
                self._answering.remove(outbox)

        # Stateless clients choose their ids apart from each other, and cancel by hanging up.
        exchange = self.relay.start(request, outbox.send, outbox if self.stateless else request["id"], over)
        self._answering += [outbox] * (request["method"] != LISTEN)
        try:
            with outbox.messages:
                yield outbox.messages
        finally:
            over()
            if self.stateless:
                exchange.scope.cancel()

    async def unsolicited(self, message: Json) -> None:
        """A pipe does not say which request it is about. On a shared link, only a sole one gets it."""
        if not self.stateless:
            await (self._answering or [self.standing_stream])[-1].send(message)
        elif len(self._answering) == 1 and message["method"] != "notifications/progress":
            await self._answering[0].send(message)


class Sessions:
    def __init__(self, screen: Screen, target: Target, links: list[Link], tasks: TaskGroup) -> None:
        self._screen, self._target, self._links, self._tasks = screen, target, links, tasks
        self._open: dict[str, Session] = {}
        self._opening = anyio.Lock()

    def named(self, name: str | None) -> Session:
        if name is None:
            raise ApiError(400, "no_session", "the Mcp-Session-Id header is missing: initialize first")
        if name == _SHARED or name not in self._open:
            raise ApiError(404, "no_session", "the session has ended: initialize again")
        return self._open[name]

    async def open(self, stateless: bool) -> Session:
        async with self._opening:
            if stateless and _SHARED in self._open:
                return self._open[_SHARED]
            if len(self._open) >= MAX_SESSIONS:
                idlest = max(self._open.values(), key=lambda session: session.idle_seconds)
                if not idlest.idle_seconds:
                    raise ApiError(429, "too_many_sessions", f"{MAX_SESSIONS} sessions are in use: end one")
                self.end(idlest)
            if not await self._tasks.start(self._keep, session := Session(stateless)):
                raise ApiError(502, "server_failed", "the MCP server did not start: see the proxy's log")
            return session

    def end(self, session: Session) -> None:
        if self._open.get(session.id) is session:
            del self._open[session.id]
        session.ended.set()
        session.standing_stream.close()

    async def _keep(self, session: Session, task_status: TaskStatus[bool]) -> None:
        link = None
        try:
            async with (
                open_link(self._target, self._screen.toward(session.unsolicited)) as link,
                anyio.create_task_group() as tasks,
            ):
                session.relay = Relay(self._screen, link, tasks)
                self._open[session.id] = session
                self._links.append(link)
                task_status.started(True)
                tasks.start_soon(self._end_with, link, session)
                while not session.ended.is_set() and session.idle_seconds < IDLE_SECONDS:
                    with anyio.move_on_after(60):
                        await session.ended.wait()
                self.end(session)
                await link.retire()
                with anyio.move_on_after(1):
                    await session.relay.settle()
                tasks.cancel_scope.cancel()
        except Exception as error:
            log.error("%s", error if isinstance(error, InputError) else failure(error))
        finally:
            self.end(session)
            if link:
                self._links.remove(link)
        if not link:
            task_status.started(False)

    async def _end_with(self, link: Link, session: Session) -> None:
        await link.closed.wait()
        log.error("the MCP server has stopped, and its session with it")
        self.end(session)
