"""Writes a reply, and stops the work behind it when the client leaves."""

import json
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from contextlib import asynccontextmanager

import anyio
from starlette.datastructures import Headers
from starlette.types import Receive, Scope, Send

from reticent.server.backend import Json
from reticent.server.errors import ApiError


def encoded(content: object) -> bytes:
    return json.dumps(content, separators=(",", ":")).encode()


async def cancel_on_disconnect(receive: Receive, work: anyio.CancelScope) -> None:
    while (await receive())["type"] != "http.disconnect":
        pass
    work.cancel()


class Responder:
    """A response that runs `work`. `complete` says that all of it was written to a live connection."""

    def __init__(self, work: Callable[["Responder"], Awaitable[None]]) -> None:
        self._work = work
        self._started = self.complete = False

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        self._send = send
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(cancel_on_disconnect, receive, tasks.cancel_scope)
            try:
                await self._work(self)
            except Exception as error:
                failed = ApiError.of(error)
                await self.fail(failed.status, failed.body, failed.headers)
            tasks.cancel_scope.cancel()

    async def json(self, status: int, body: Json, headers: Mapping[str, str]) -> None:
        content = encoded(body)
        await self._start(
            status, {**headers, "content-type": "application/json", "content-length": str(len(content))}
        )
        await self._write(content, last=True)
        self.complete = status == 200

    @asynccontextmanager
    async def stream(
        self, headers: Mapping[str, str]
    ) -> AsyncIterator[Callable[[Json | None], Awaitable[None]]]:
        """Yields the function that writes a chunk, or for None a comment."""
        await self._start(200, {**headers, "content-type": "text/event-stream", "x-accel-buffering": "no"})
        yield lambda chunk: self._write(
            b": working\n\n" if chunk is None else b"data: %s\n\n" % encoded(chunk)
        )
        await self._write(b"data: [DONE]\n\n", last=True)
        self.complete = True

    async def fail(self, status: int, body: Json, headers: Mapping[str, str]) -> None:
        """Once a stream has begun, an error is its last event, which OpenAI's clients raise."""
        if not self._started:
            await self.json(status, body, headers)
        elif not self.complete:
            await self._write(
                b"data: %s\n\n" % encoded(body if "error" in body else {"error": body}), last=True
            )

    async def _start(self, status: int, headers: Mapping[str, str]) -> None:
        raw = Headers({**headers, "cache-control": "no-store"}).raw
        await self._send({"type": "http.response.start", "status": status, "headers": raw})
        self._started = True

    async def _write(self, content: bytes, last: bool = False) -> None:
        await anyio.lowlevel.checkpoint()  # Writing to a client that has left would fail without a word.
        await self._send({"type": "http.response.body", "body": content, "more_body": not last})
