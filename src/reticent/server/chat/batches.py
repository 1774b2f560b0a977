"""Reads a stream ahead of whoever works on it."""

from collections.abc import AsyncIterator, Awaitable, Callable
from typing import TypeVar

import anyio

T = TypeVar("T")
_AHEAD = 4096
_PAUSE_SECONDS, _MOST_PAUSES = 0.001, 10


async def in_batches(
    source: AsyncIterator[T], work: Callable[[list[T]], Awaitable[None]], patient: bool
) -> None:
    """Gives `work` all that has come since its last turn. An error of `source` is raised after that.

    If `patient`, it first waits a few milliseconds for a burst to end.
    """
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

    def waiting() -> list[T]:
        return [receive.receive_nowait() for _ in range(receive.statistics().current_buffer_used)]

    with receive:
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(read)
            try:
                async for first in receive:
                    batch = [first, *waiting()]
                    for _ in range(_MOST_PAUSES * patient):
                        await anyio.sleep(_PAUSE_SECONDS)
                        batch += (more := waiting())
                        if not more:
                            break
                    await work(batch)
            except Exception as error:
                errors.insert(0, error)
                tasks.cancel_scope.cancel()
    if errors:
        raise errors[0]
