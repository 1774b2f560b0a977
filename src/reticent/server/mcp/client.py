"""The proxy as a client in its own right: for delivering approved calls, and for `reticent init`."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import version

import anyio
from mcp_types import (
    CLIENT_CAPABILITIES_META_KEY,
    CLIENT_INFO_META_KEY,
    METHOD_NOT_FOUND,
    PROTOCOL_VERSION_META_KEY,
)
from mcp_types.version import LATEST_HANDSHAKE_VERSION, LATEST_MODERN_VERSION

from reticent.server.mcp.link import Exchange, Link, open_link
from reticent.server.mcp.target import Target
from reticent.server.mcp.wire import Json, RpcError, at, is_request, objects

PATIENCE_SECONDS = 60
_MAX_PAGES = 200
_INFO = {"name": "reticent", "version": version("reticent")}


@asynccontextmanager
async def own_link(target: Target) -> AsyncIterator[Link]:
    """It is not `ready` if the server would not talk."""

    async def decline(message: Json) -> None:
        if is_request(message):
            refusal = RpcError(METHOD_NOT_FOUND, "no client is connected to answer").reply(message["id"])
            pong = {"jsonrpc": "2.0", "id": message["id"], "result": {}}
            await link.send(pong if message["method"] == "ping" else refusal)

    async with open_link(target, decline) as link:
        with anyio.move_on_after(PATIENCE_SECONDS):
            # The handshake first: an old server may answer nothing before it, and a new one says no.
            hello = {"protocolVersion": LATEST_HANDSHAKE_VERSION, "capabilities": {}, "clientInfo": _INFO}
            if "result" in await ask(link, "initialize", hello):
                await link.send({"jsonrpc": "2.0", "method": "notifications/initialized"})
            else:
                await ask(link, "server/discover", {"_meta": _stamp(LATEST_MODERN_VERSION)})
        yield link


async def ask(link: Link, method: str, params: Json) -> Json:
    if link.dialect.stateless:
        params = params | {"_meta": params.get("_meta", {}) | _stamp(link.dialect.version)}
    return await link.request(Exchange({"jsonrpc": "2.0", "id": 0, "method": method, "params": params}))


async def tools_of(link: Link) -> list[Json] | None:
    """None if the server does not list them."""
    tools: list[Json] = []
    page: Json = {}
    with anyio.move_on_after(PATIENCE_SECONDS):
        for _ in range(_MAX_PAGES):
            if "error" in (answer := await ask(link, "tools/list", page)):
                break
            tools += objects(at(answer, "result", "tools"))
            if not (cursor := at(answer, "result", "nextCursor")):
                return tools
            page = {"cursor": cursor}
    return None


def _stamp(protocol: str | None) -> Json:
    return {
        PROTOCOL_VERSION_META_KEY: protocol,
        CLIENT_INFO_META_KEY: _INFO,
        CLIENT_CAPABILITIES_META_KEY: {},
    }
