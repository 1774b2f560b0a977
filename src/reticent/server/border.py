"""What every HTTP request meets first: Host and Origin, and limits on its size and rate."""

import ipaddress
import logging
import math
import time
from collections.abc import Collection
from typing import Any
from urllib.parse import urlsplit

from pydantic_core import from_json
from starlette.datastructures import Headers
from starlette.requests import ClientDisconnect, Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from reticent.errors import failure
from reticent.server.errors import ApiError

MAX_BODY_BYTES = 32 * 2**20
MAX_BRACKETS = 1_000_000

log = logging.getLogger(__name__)


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


class Border:
    """Keeps web pages out, and turns every failure into an error with no traceback, which could quote text.

    `hosts` are the names that the server answers to, besides those of loopback.
    """

    def __init__(self, app: ASGIApp, hosts: Collection[str] = ()) -> None:
        self._app, self._hosts = app, {_host_of(f"//{host}") or host.lower() for host in hosts}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        started = False

        async def sending(message: Message) -> None:
            nonlocal started
            started = True
            await send(message)

        try:
            self._check(Headers(scope=scope))
            await self._app(scope, receive, sending)
        except ClientDisconnect:
            pass
        except Exception as error:
            if started:
                log.error("%s", failure(error))
            else:
                await ApiError.of(error).response()(scope, receive, send)

    def _check(self, headers: Headers) -> None:
        host = _host_of(f"//{headers.get('host', '')}")
        if not host or not (is_loopback(host) or host in self._hosts):
            raise ApiError(403, "bad_host", "this server does not answer to that Host: see --allow-host")
        if "origin" in headers and headers["origin"].lower().partition("://")[2] != headers["host"].lower():
            raise ApiError(403, "bad_origin", "a page from another origin may not call this server")


def _host_of(url: str) -> str | None:
    try:
        return None if "@" in url else urlsplit(url).hostname
    except ValueError:
        return None


class Rates:
    """A bucket for each caller, which holds a minute's requests and refills evenly."""

    def __init__(self, a_minute: int, advice: str = "slow down, or raise --rate-limit") -> None:
        self._limit, self._advice = a_minute, advice
        self._buckets: dict[str, tuple[float, float]] = {}

    def take(self, caller: str) -> None:
        now = time.monotonic()
        left, then = self._buckets.get(caller, (self._limit, now))
        left = min(self._limit, left + (now - then) * self._limit / 60)
        if left < 1:
            wait = {"retry-after": str(math.ceil((1 - left) * 60 / self._limit))}
            problem = f"more than {self._limit:,} requests a minute: {self._advice}"
            raise ApiError(429, "rate_limit_exceeded", problem, wait)
        self._buckets[caller] = left - 1, now


def strict_json(data: bytes | bytearray, if_empty: bytes = b"") -> Any:
    """Its ValueError names the fault and its place, and quotes nothing."""
    return from_json(data.removeprefix(b"\xef\xbb\xbf") or if_empty, allow_inf_nan=False, cache_strings=False)


async def whole_body(request: Request, limit: int) -> bytearray:
    size = f"{limit >> 20} MiB" if limit >> 20 else f"{limit >> 10} KiB"
    too_large = ApiError(413, "too_large", f"the body is over {size}: shorten it")
    if int(request.headers.get("content-length", 0)) > limit:
        raise too_large
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > limit:
            raise too_large
    return body


def is_crowded(data: bytes | bytearray) -> bool:
    """Parsed, each list or object takes 30 times its room."""
    return data.count(b"{") + data.count(b"[") > MAX_BRACKETS


async def json_body(request: Request) -> Any:
    if is_crowded(body := await whole_body(request, MAX_BODY_BYTES)):
        raise ApiError(413, "too_large", f"the body has over {MAX_BRACKETS:,} lists and objects: shorten it")
    try:
        return strict_json(body, if_empty=b"{}")
    except ValueError as error:
        raise ApiError(400, "invalid_json", f"the body is not valid JSON in UTF-8: {error}") from None
