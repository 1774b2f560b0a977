"""The server behind the proxy: a command or a URL, how to reach it, and what tells it from others."""

import hashlib
import json
import os
import re
import shutil
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import httpx2
from mcp.client.stdio import StdioServerParameters, stdio_client
from mcp.client.streamable_http import streamable_http_client

from reticent.errors import InputError
from reticent.server.border import MAX_BODY_BYTES, is_loopback

_OWN_SECRET = re.compile(r"RETICENT_(?:\w+_KEY|DATABASE)", re.IGNORECASE)
_HEADER = re.compile(r"([\w-]+):([A-Za-z_]\w*)", re.ASCII)
_SCRIPT = re.compile(r"[^=]+\.(?:py|[cm]?js|ts|sh|rb)")
_PATH_LIKE = re.compile(r"(?!@|\w+://)(?:\..*|.*[/\\].*|.*\.[A-Za-z]\w*)")


@dataclass(frozen=True, repr=False)
class Target:
    """`via` names it in the hold queue, and `label` to a reviewer. That has no part that may be secret."""

    via: str
    label: str
    command: tuple[str, ...] = ()
    url: str | None = None
    headers: Mapping[str, str] = field(default_factory=dict)

    @classmethod
    def of(
        cls, command: Sequence[str], url: str | None, headers: Sequence[str] = (), name: str | None = None
    ) -> "Target":
        """Each header is NAME:VARIABLE."""
        if bool(command) == bool(url):
            raise InputError("give the MCP server once: its command after --, or --url")
        if url:
            via = _via(name, _valid(url), sorted(headers))
            return cls(via, _label(name, httpx2.URL(url).host), (), url, dict(map(_header, headers)))
        if headers:
            raise InputError("--header goes with --url: a command gets its credentials from the environment")
        if not shutil.which(command[0]):
            raise InputError("the MCP server's command was not found: check the first word after --")
        folder = None if _stands_alone(command) else str(Path.cwd())
        scripts = [word for word in command[1:2] if _SCRIPT.fullmatch(word)]
        program = " ".join(Path(word).name for word in (command[0], *scripts))
        return cls(_via(name, list(command), folder), _label(name, program), tuple(command))

    @asynccontextmanager
    async def streams(self) -> AsyncIterator[tuple[Any, Any]]:
        """The library's pair of streams. Leaving stops the command, or ends the HTTP session."""
        async with AsyncExitStack() as stack:
            if self.url:
                client = httpx2.AsyncClient(
                    headers=self.headers,
                    timeout=httpx2.Timeout(None, connect=30),
                    limits=httpx2.Limits(max_connections=None),
                    trust_env=not is_loopback(httpx2.URL(self.url).host),
                )
                transport = streamable_http_client(
                    self.url,
                    http_client=await stack.enter_async_context(client),
                    max_sse_event_size=MAX_BODY_BYTES,
                    keep_open_on_network_error=True,
                )
            else:
                variables = {
                    key: value for key, value in os.environ.items() if not _OWN_SECRET.fullmatch(key)
                }
                program, *arguments = self.command
                transport = stdio_client(
                    StdioServerParameters(command=program, args=arguments, env=variables)
                )
            try:
                streams = await stack.enter_async_context(transport)
            except OSError as error:
                raise InputError(
                    f"the MCP server did not start: {error.strerror}; check its command"
                ) from None
            yield streams


def _via(*identity: object) -> str:
    return "mcp:" + hashlib.sha256(json.dumps(identity).encode()).hexdigest()[:16]


def _label(name: str | None, place: str) -> str:
    return f"{name} ({place})" if name else place


def _stands_alone(command: Sequence[str]) -> bool:
    """Whether it means the same in any folder, as `npm start` does not.

    Only its words are looked at: files come and go, and the answer must outlast a restart.
    """
    words = [word.rpartition("=")[2] for word in command]
    relative = [word for word in words if not Path(word).is_absolute()]
    anchored = any(Path(word).is_absolute() for word in words[1:] or words)
    return anchored and not any(map(_PATH_LIKE.fullmatch, relative))


def _valid(url: str) -> str:
    try:
        parts = httpx2.URL(url)
    except httpx2.InvalidURL:
        parts = httpx2.URL()
    if parts.scheme not in ("http", "https") or not parts.host:
        raise InputError("--url must be like https://host/mcp")
    if parts.userinfo:
        raise InputError("other users can read a command line: move the URL's password to --header")
    return str(parts)


def _header(given: str) -> tuple[str, str]:
    found = _HEADER.fullmatch(given)
    value = os.environ.get(found[2], "").strip() if found else ""
    if not (found and value and value.isascii() and value.isprintable()):
        # Nothing is quoted, since what was given may be the credential itself.
        raise InputError(
            "--header takes NAME:VARIABLE, like Authorization:MAIL_AUTH: "
            "set that environment variable to the header's value, in one line of ASCII"
        )
    return found[1], value
