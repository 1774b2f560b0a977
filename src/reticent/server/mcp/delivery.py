"""Finds approved calls, sees that the server answers, and claims each for its errand."""

import logging
from collections.abc import Sequence
from contextlib import suppress

import anyio
from anyio.to_thread import run_sync

from reticent.errors import StoreError, failure
from reticent.review.hold import Hold
from reticent.server.mcp.client import own_link, tools_of
from reticent.server.mcp.errand import call_as_courier, run_errand
from reticent.server.mcp.link import Link
from reticent.server.mcp.screen import Screen
from reticent.server.mcp.target import Target

_POLL_SECONDS, _LONGEST_PAUSE = 0.4, 60
_CLIENT_SECONDS = 5  # how long a client that has just connected gets for its handshake
# The official clients close the input, terminate the proxy 2 seconds later, and kill it after 2 more.
_PARTING_SECONDS = 1.5

log = logging.getLogger(__name__)


class Delivery:
    """It borrows one of the clients' `links` if it can: not every server runs beside a copy of itself."""

    def __init__(self, screen: Screen, target: Target) -> None:
        self._screen, self._gate, self._target = screen, screen.gate, target
        self.links: list[Link] = []
        self._stopped, self._busy = False, anyio.Lock()

    async def run(self) -> None:
        tried: object = None
        pause = again = 0.0
        while True:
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
            await anyio.sleep(_POLL_SECONDS)

    async def catch_up(self) -> None:
        """Gives what is approved a last moment to be claimed: a client may never stay any longer."""
        with anyio.move_on_after(_PARTING_SECONDS), suppress(StoreError):
            while await run_sync(self._approved, abandon_on_cancel=True):
                await anyio.sleep(0.05)

    async def stop(self) -> None:
        """Claims no more, and gives a call that has begun a moment to end."""
        self._stopped = True
        with anyio.move_on_after(_PARTING_SECONDS):
            async with self._busy:
                pass

    def _approved(self) -> list[Hold]:
        holds = self._gate.store.holds.find(self._gate.person.id, ["approved"], self._screen.via)
        holds = [hold for hold in holds if not hold.needs_client]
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
        def in_time() -> bool:
            return link.ready and not self._stopped

        for approved in holds:
            async with self._busy, link.delivering:
                # A claim cannot be undone, so first see that the server is there.
                if not link.ready or (tools := await tools_of(link)) is None:
                    log.warning("review=%s waits, since the MCP server does not answer", approved.id)
                    return
                hold = await run_sync(self._gate.claim, approved.id, self._screen.via, in_time)
                if hold and hold.case:
                    call = call_as_courier(link, hold.case.sending, [tool.get("name") for tool in tools])
                    await run_errand(self._gate, hold, call, self._screen.remember)
