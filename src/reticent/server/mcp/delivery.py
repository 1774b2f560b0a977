"""Runs approved calls: see that the server answers, claim, call once, remember, finish."""

import logging
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import anyio
from anyio.to_thread import run_sync
from mcp_types import CONNECTION_CLOSED, INTERNAL_ERROR, INVALID_REQUEST, PARSE_ERROR, REQUEST_TIMEOUT

from reticent.errors import StoreError, failure
from reticent.review.hold import Hold, Sending
from reticent.review.holds import SENDING_SECONDS
from reticent.server.mcp.client import ask, own_link, tools_of
from reticent.server.mcp.link import Link
from reticent.server.mcp.screen import CALL, Screen
from reticent.server.mcp.target import Target
from reticent.server.mcp.wire import Json, RpcError, at, encoded

CALL_SECONDS = SENDING_SECONDS / 2
_POLL_SECONDS, _LONGEST_PAUSE = 0.4, 60
_CLIENT_SECONDS = 5  # how long a client that has just connected gets for its handshake
_FINISH_TRIES = 5
_MAX_STORED_BYTES = 4 * 2**20
# The HTTP transport makes these up too, when an answer is lost or comes from a gateway.
_UNCERTAIN = {CONNECTION_CLOSED, REQUEST_TIMEOUT, PARSE_ERROR, INVALID_REQUEST, INTERNAL_ERROR}

log = logging.getLogger(__name__)


class Delivery:
    """It borrows one of the clients' `links` if it can: not every server runs beside a copy of itself."""

    def __init__(self, screen: Screen, target: Target) -> None:
        self._screen, self._gate, self._target = screen, screen.gate, target
        self.links: list[Link] = []

    async def run(self) -> None:
        tried: object = None
        pause = again = 0.0
        while True:
            await anyio.sleep(_POLL_SECONDS)
            try:
                holds = await run_sync(self._approved)
                now = [(hold.id, hold.revision) for hold in holds]
                if holds and (now != tried or anyio.current_time() > again):
                    pause = min(pause * 2, _LONGEST_PAUSE) if now == tried else 1
                    tried, again = now, anyio.current_time() + pause
                    await self._deliver_all(holds)
            except Exception as error:
                log.error(
                    "approved calls wait: %s", error if isinstance(error, StoreError) else failure(error)
                )
                await anyio.sleep(_CLIENT_SECONDS)

    def _approved(self) -> list[Hold]:
        holds = self._gate.store.holds.find(self._gate.person.id, ["approved"], self._screen.via)
        return holds[::-1] if holds and not self._gate.standing.broken else []

    async def _deliver_all(self, holds: Sequence[Hold]) -> None:
        with anyio.move_on_after(_CLIENT_SECONDS):
            while self.links and not any(link.ready for link in self.links):
                await anyio.sleep(0.05)
        if ready := [link for link in self.links if link.ready]:
            await self._deliver_over(ready[-1], holds)
        else:
            async with own_link(self._target) as link:
                await self._deliver_over(link, holds)

    async def _deliver_over(self, link: Link, holds: Sequence[Hold]) -> None:
        for approved in holds:
            async with link.delivering:
                # A claim cannot be undone, so first see that the server is there.
                if not link.ready or await tools_of(link) is None or not link.ready:
                    log.warning("review=%s waits, since the MCP server does not answer", approved.id)
                    return
                if hold := await run_sync(self._gate.claim, approved.id, self._screen.via):
                    await self._deliver(link, hold)

    async def _deliver(self, link: Link, hold: Hold) -> None:
        assert hold.case
        arrived, result = False, None
        try:
            with anyio.move_on_after(CALL_SECONDS):
                arrived, result = _ending(await _call(link, hold.case.sending))
                with suppress(RpcError):  # No agent has seen it, and a repeat remembers it first.
                    await self._screen.remember({"result": result}, hold.case.sending.tool, "the call ran")
        finally:
            with anyio.CancelScope(shield=True):
                await self._finish(hold, arrived, result)

    async def _finish(self, hold: Hold, arrived: bool, result: Any) -> None:
        """If it cannot be written, the hold turns unknown in time."""
        for attempt in range(_FINISH_TRIES):
            try:
                # A database that is nearly full may still take the state alone.
                await run_sync(self._gate.finish, hold, arrived, None if attempt > 1 else result)
                return
            except StoreError as error:
                log.error("review=%s its end was not recorded: %s", hold.id, error)
                await anyio.sleep(_POLL_SECONDS)


async def _call(link: Link, sending: Sending) -> Json:
    params = sending.envelope | {"name": sending.tool, "arguments": sending.args}
    if link.dialect.stateless:
        params.pop("task", None)
    answer = await ask(link, CALL, params)
    if "task" in params and (task := at(answer, "result", "task", "taskId")):
        return await ask(link, "tasks/result", {"taskId": task})
    return answer


def _ending(answer: Json) -> tuple[bool, Json]:
    """Whether the server surely dealt with the call, and the result that a repeat gets."""
    if error := answer.get("error"):
        return error["code"] not in _UNCERTAIN, _said(f"Error {error['code']}: {error['message']}")
    result = answer["result"]
    if result.get("resultType", "complete") != "complete":
        return False, _said("[Reticent] The server asked for more input, which cannot be given after review.")
    if len(encoded(result)) > _MAX_STORED_BYTES:
        return True, _said("[Reticent] The result was too large to keep.")
    return True, result


def _said(problem: str) -> Json:
    return {"content": [{"type": "text", "text": problem}], "isError": True}
