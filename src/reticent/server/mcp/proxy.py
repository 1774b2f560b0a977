"""The proxy as a process: a front for the client, with delivery and housekeeping beside it."""

import logging
import signal
import socket
import sys
import threading
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import dataclass

import anyio

from reticent.errors import InputError
from reticent.review.gate import Gate
from reticent.server.access import Access
from reticent.server.border import Border, Rates
from reticent.server.mcp.delivery import Delivery
from reticent.server.mcp.http import Endpoint
from reticent.server.mcp.link import Link
from reticent.server.mcp.screen import Screen
from reticent.server.mcp.sessions import Sessions
from reticent.server.mcp.stdio import serve_stdio
from reticent.server.mcp.target import Target
from reticent.server.running import http_server, sweep_forever

log = logging.getLogger(__name__)


@dataclass(frozen=True, repr=False)
class Port:
    bound: socket.socket
    access: Access
    hosts: Sequence[str]
    rates: Rates


async def run(screen: Screen, target: Target, port: Port | None) -> bool:
    """Until the client goes, or a signal comes. False if the server went first."""
    threading.Thread(target=_warm_up, args=[screen.gate], daemon=True).start()
    delivery, fine = Delivery(screen, target), True
    try:
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(_cancel_on_signal, delivery, tasks.cancel_scope)
            tasks.start_soon(sweep_forever, screen.gate.store)
            if port:
                tasks.start_soon(delivery.run)
                await _serve_http(screen, target, delivery.links, port)
            else:
                fine = await serve_stdio(screen, target, delivery)
            tasks.cancel_scope.cancel()
    except* InputError as errors:
        raise errors.exceptions[0] from None
    return fine


async def _serve_http(screen: Screen, target: Target, links: list[Link], port: Port) -> None:
    async with anyio.create_task_group() as tasks:
        sessions = Sessions(screen, target, links, tasks)
        server = http_server(Border(Endpoint(sessions, port.access, port.rates), port.hosts))
        # uvicorn would wait for streams that never end, and then die of the signal before the children stop.
        server.capture_signals = nullcontext  # type: ignore[method-assign, assignment]
        server.config.lifespan = "off"
        await server.serve([port.bound])
        tasks.cancel_scope.cancel()


async def _cancel_on_signal(delivery: Delivery, scope: anyio.CancelScope) -> None:
    if sys.platform != "win32":
        with anyio.open_signal_receiver(signal.SIGTERM, signal.SIGINT, signal.SIGHUP) as signals:
            await anext(signals)
            await delivery.stop()
            scope.cancel()


def _warm_up(gate: Gate) -> None:
    try:
        gate.warm_up()
    except InputError as error:
        log.error("calls will be held, since the check does not work: %s", error)
