"""Reads a stream ahead of whoever works on it."""

from collections.abc import AsyncIterator, Awaitable, Callable
from typing import TypeVar

import anyio

T = TypeVar("T")
_AHEAD = 4096


async def in_batches(source: AsyncIterator[T], work: Callable[[list[T]], Awaitable[None]]) -> None:
    """Gives `work` all that has come since its last turn. An error of `source` is raised after that."""
    send, receive = anyio.create_memory_object_stream[T](_AHEAD)
    errors: list[Exception] = []

    async def read() -> None:
        with send:
            try:
                async for item in source:
                    try:
                        send.send_nowait(item)  # `send` would let `work` start on every single one.
                    except anyio.WouldBlock:
                        await send.send(item)
            except Exception as error:
                errors.append(error)

    with receive:
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(read)
            try:
                async for first in receive:
                    waiting = receive.statistics().current_buffer_used
                    await work([first, *(receive.receive_nowait() for _ in range(waiting))])
            except Exception as error:
                errors.insert(0, error)
                tasks.cancel_scope.cancel()
    if errors:
        raise errors[0]
