"""The engine's running batch, for an event loop. One thread steps it; no request has a thread of its own."""

import asyncio
from collections.abc import AsyncIterator, Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import partial
from typing import TypeVar

from reticent.engine import Engine, Row, Token

T = TypeVar("T")


class Run:
    """One request's rows in the batch. Iterate over it for their tokens."""

    def __init__(self, engine: Engine, rows: Sequence[Row]) -> None:
        self._loop = asyncio.get_running_loop()
        self._events: asyncio.Queue[Token | BaseException] = asyncio.Queue()
        self._jobs = dict(enumerate(engine.submit(rows, self.deliver)))

    def deliver(self, event: Token | BaseException) -> None:
        with suppress(RuntimeError):  # A closed loop must not fail the other rows of the pass.
            self._loop.call_soon_threadsafe(self._events.put_nowait, event)

    def drop(self, row: int) -> None:
        """The row leaves before the next pass, and no more of its tokens are given."""
        if job := self._jobs.pop(row, None):
            job.over = True

    def close(self) -> None:
        for row in list(self._jobs):
            self.drop(row)

    def __aiter__(self) -> AsyncIterator[Token]:
        return self

    async def __anext__(self) -> Token:
        while self._jobs:
            event = await self._events.get()
            if isinstance(event, BaseException):
                raise event
            if event.row in self._jobs:
                if event.finish:
                    self.drop(event.row)
                return event
        raise StopAsyncIteration


class Batch:
    """Each pass is one task in the thread's queue, so other work on the model waits for one pass at most."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._thread = ThreadPoolExecutor(1, thread_name_prefix="model")
        self._runs: set[Run] = set()
        self._stepping = False  # only that thread touches it

    @contextmanager
    def run(self, rows: Sequence[Row]) -> Iterator[Run]:
        """The rows join the next pass, and leave with the block."""
        self._runs.add(run := Run(self._engine, rows))
        try:
            self._thread.submit(self._wake)
            yield run
        finally:
            run.close()
            self._runs.discard(run)

    async def between_passes(self, work: Callable[[], T]) -> T:
        return await asyncio.wrap_future(self._thread.submit(work))

    async def aclose(self) -> None:
        await asyncio.to_thread(partial(self._thread.shutdown, cancel_futures=True))
        self._fail(RuntimeError("the model was shut down"))

    def _wake(self) -> None:
        if not self._stepping:
            self._step()

    def _step(self) -> None:
        try:
            self._stepping = self._engine.step()
            if self._stepping:
                self._thread.submit(self._step)
        except BaseException as error:  # Nobody reads this task's result, and the requests would hang.
            self._stepping = False
            self._fail(error)

    def _fail(self, error: BaseException) -> None:
        for run in list(self._runs):
            run.deliver(error)
