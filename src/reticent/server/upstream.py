"""Any OpenAI-compatible server as the backend. Values under `never` are masked before they go to it."""

import re
from collections.abc import AsyncGenerator, AsyncIterator, Mapping
from contextlib import asynccontextmanager
from http.cookiejar import CookieJar, DefaultCookiePolicy
from typing import Any
from weakref import WeakKeyDictionary

import httpx2
from anyio import CancelScope
from anyio.to_thread import run_sync
from pydantic_core import from_json

from reticent.errors import InputError
from reticent.policy import Policy
from reticent.server.backend import Asked, Json, Reply, UpstreamError
from reticent.server.border import MAX_BODY_BYTES, is_loopback
from reticent.server.chat.wire import as_models, as_reply, bad_upstream
from reticent.server.errors import ApiError
from reticent.server.masking import Masker
from reticent.server.responding import encoded

KEY_VARIABLE = "RETICENT_UPSTREAM_KEY"
MAX_STREAM_BYTES = 256 * 2**20  # Each token comes in some 250 bytes of wrapping.
_ERROR_LENGTH = 2000
_PASSED_BACK = re.compile(
    r"retry-after(?:-ms)?|x-should-retry|(?:x-)?ratelimit.*|x-request-id|openai-processing-ms"
)


class Upstream:
    """`url` is the API's base. A query in it, such as an API version, goes with every request."""

    def __init__(self, url: str, key: str = "") -> None:
        try:
            self._base = httpx2.URL(url.strip())
        except httpx2.InvalidURL:
            self._base = httpx2.URL()
        if self._base.scheme not in ("http", "https") or not self._base.host:
            raise InputError("--upstream must be the API's base URL, like http://localhost:11434/v1")
        if not re.fullmatch(r"[!-~]*", key):
            raise InputError(f"{KEY_VARIABLE} has a space or an odd character in it: set it again")
        self._key = key
        self._maskers: WeakKeyDictionary[Policy, Masker] = WeakKeyDictionary()
        self._client = httpx2.AsyncClient(
            timeout=httpx2.Timeout(600, connect=10),
            # Shorter than servers keep a connection, so that none is closed under a request.
            limits=httpx2.Limits(max_connections=None, max_keepalive_connections=64, keepalive_expiry=1.5),
            cookies=CookieJar(DefaultCookiePolicy(allowed_domains=[])),  # People share this client.
            trust_env=not is_loopback(self._base.host),  # Text for this machine must not go through a proxy.
        )

    async def reply(self, asked: Asked) -> Reply:
        if (masker := self._maskers.get(asked.policy)) is None:
            masker = self._maskers[asked.policy] = Masker(asked.policy)
        content = await run_sync(
            lambda: encoded(asked.body if asked.observing else masker.request(asked.body))
        )
        exchange = self._exchange(content, asked)
        # The first item is the reply itself. Having begun, the generator closes the connection when it ends.
        head = await anext(exchange)
        if head["body"] is None:
            return Reply(exchange, head["headers"])
        await exchange.aclose()
        return Reply(head["body"], head["headers"])

    async def models(self, headers: Mapping[str, str]) -> Json:
        async with self._open("GET", "models", None, headers) as response:
            return as_models(self._parsed(await _whole(response), response))

    async def aclose(self) -> None:
        await self._client.aclose()

    async def _exchange(self, content: bytes, asked: Asked) -> AsyncGenerator[Json, None]:
        async with self._open("POST", "chat/completions", content, asked.headers) as response:
            streams = asked.body.get("stream") and "text/event-stream" in response.headers.get(
                "content-type", ""
            )
            body = None if streams else self._parsed(await _whole(response), response)
            yield {"body": body, "headers": _passed_back(response)}
            finished: dict[int | None, bool] = {}
            async for event in httpx2.EventSource(response, max_event_size=MAX_BODY_BYTES):
                if event.data.startswith("[DONE]"):
                    return
                if response.num_bytes_downloaded > MAX_STREAM_BYTES:
                    raise bad_upstream(f"streamed more than {MAX_STREAM_BYTES >> 20} MiB")
                if event.data.strip():
                    yield (chunk := as_reply(self._parsed(event.data.encode(), response)))
                    for choice in chunk.get("choices") or ():
                        index = choice.get("index")
                        finished[index] = finished.get(index, False) or bool(choice.get("finish_reason"))
            if not finished or not all(finished.values()):
                raise bad_upstream("stopped in the middle of its reply")

    @asynccontextmanager
    async def _open(
        self, method: str, path: str, content: bytes | None, headers: Mapping[str, str]
    ) -> AsyncIterator[httpx2.Response]:
        base = self._base.path.rstrip("/").removesuffix("/chat/completions") or "/v1"
        own = {"content-type": "application/json"} | (
            {"authorization": f"Bearer {self._key}"} if self._key else {}
        )
        url = self._base.copy_with(path=f"{base}/{path}")
        try:
            request = self._client.build_request(method, url, content=content, headers={**headers, **own})
            response = await self._client.send(request, stream=True)
            try:
                if response.is_error:
                    raise self._error(await _whole(response), response)
                if not response.is_success:
                    raise bad_upstream("answered with a redirect, which is not followed: correct --upstream")
                yield response
            finally:
                with CancelScope(shield=True):
                    await response.aclose()
        except httpx2.TimeoutException:
            raise ApiError(504, "upstream_timeout", "the upstream did not answer in time") from None
        except httpx2.HTTPError as error:
            raise bad_upstream(f"failed ({type(error).__name__}): check that it is running") from None

    def _parsed(self, content: bytes, response: httpx2.Response) -> Json:
        if not isinstance(body := _json(content), dict):
            raise bad_upstream("sent something that is no JSON object: check --upstream")
        if body.get("error") or body.get("object") == "error":
            raise self._error(content, response)
        return body

    def _error(self, content: bytes, response: httpx2.Response) -> UpstreamError:
        content = content.replace(self._key.encode(), b"[key]") if self._key else content
        status = response.status_code if response.is_error else 502
        body = _json(content)
        body = body[0] if isinstance(body, list) and body else body  # Gemini's comes in a list.
        if not isinstance(body, dict):
            body = ApiError(status, "upstream_error", content.decode(errors="replace")[:_ERROR_LENGTH]).body
        # A reply beside the error has not been through the screen.
        return UpstreamError(
            status, {k: v for k, v in body.items() if k != "choices"}, _passed_back(response)
        )


async def _whole(response: httpx2.Response) -> bytes:
    content = bytearray()
    async for chunk in response.aiter_bytes():
        content += chunk
        if len(content) > MAX_BODY_BYTES:
            raise bad_upstream(f"sent more than {MAX_BODY_BYTES >> 20} MiB")
    return bytes(content)


def _json(content: bytes) -> Any:
    try:
        return from_json(content, cache_strings=False)
    except ValueError:
        return None


def _passed_back(response: httpx2.Response) -> dict[str, str]:
    return {name: value for name, value in response.headers.items() if _PASSED_BACK.fullmatch(name)}
