"""The client's side over standard input and output."""

import logging
import os
from contextlib import suppress
from typing import BinaryIO

import anyio
from anyio.to_thread import run_sync

from reticent.server.border import MAX_BODY_BYTES
from reticent.server.mcp.delivery import Delivery
from reticent.server.mcp.link import open_link
from reticent.server.mcp.relay import Relay
from reticent.server.mcp.screen import Screen
from reticent.server.mcp.target import Target
from reticent.server.mcp.wire import Json, RpcError, encoded, is_request, parsed

_PARTING_SECONDS = 10

log = logging.getLogger(__name__)


class Pipes:
    """The library's transport has no limit on a line, and quotes a bad one."""

    def __init__(self) -> None:
        self._input: BinaryIO = os.fdopen(os.dup(0), "rb")
        self._output: BinaryIO = os.fdopen(os.dup(1), "wb")
        os.dup2(2, 1)  # Whatever a library prints must miss the protocol.
        # Threads of their own, which checks cannot use up. One writer also keeps the order.
        self._reader, self._writer = anyio.CapacityLimiter(1), anyio.CapacityLimiter(1)

    async def line(self) -> bytes:
        return await run_sync(self._read, abandon_on_cancel=True, limiter=self._reader)

    async def send(self, message: Json) -> None:
        await run_sync(self._write, encoded(message), abandon_on_cancel=True, limiter=self._writer)

    def _read(self) -> bytes:
        line = part = self._input.readline(MAX_BODY_BYTES + 1)
        while part and not part.endswith(b"\n"):  # The rest of a long line must not pass for a message.
            part = self._input.readline(2**20)
        return line

    def _write(self, line: bytes) -> None:
        with suppress(OSError):  # The client has gone, and its end of the input will close too.
            self._output.write(line + b"\n")
            self._output.flush()


async def serve_stdio(screen: Screen, target: Target, delivery: Delivery) -> bool:
    """Until either side goes. False if it was the server."""
    pipes, client_left = Pipes(), anyio.Event()

    async def read() -> None:
        while line := await pipes.line():
            try:
                if line.isspace() and len(line) <= MAX_BODY_BYTES:
                    continue
                if is_request(message := parsed(line)):
                    relay.start(message, pipes.send, message["id"])
                else:
                    await relay.tell(message)
            except RpcError as error:
                await pipes.send(error.reply())
        client_left.set()
        waiting.cancel()

    async with open_link(target, screen.toward(pipes.send)) as link, anyio.create_task_group() as tasks:
        delivery.links.append(link)
        tasks.start_soon(delivery.run)  # Only now, or it would start a second copy of the server.
        relay = Relay(screen, link, tasks)
        with anyio.CancelScope() as waiting:
            tasks.start_soon(read)
            await link.closed.wait()
        left = client_left.is_set()
        if left:
            await delivery.catch_up()
        else:
            log.error("the MCP server has stopped, so the proxy stops too")
        with anyio.move_on_after(_PARTING_SECONDS):
            await link.retire()
            await relay.settle()
        tasks.cancel_scope.cancel()
    return left
