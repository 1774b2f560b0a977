"""JSON-RPC messages as plain objects. A client's is parsed once, and only what was parsed goes on."""

import re
from collections.abc import Awaitable, Callable
from contextlib import suppress
from itertools import islice
from typing import Any

from mcp_types import (
    INVALID_REQUEST,
    PARSE_ERROR,
    PROTOCOL_VERSION_META_KEY,
    JSONRPCError,
    JSONRPCMessage,
    JSONRPCNotification,
    JSONRPCRequest,
    JSONRPCResponse,
)
from pydantic import ValidationError
from pydantic_core import from_json, to_json

from reticent.server.border import MAX_BODY_BYTES, MAX_BRACKETS, is_crowded, strict_json

Json = dict[str, Any]
Send = Callable[[Json], Awaitable[None]]

CALL, CANCELLED, LISTEN = "tools/call", "notifications/cancelled", "subscriptions/listen"

_STRING = rb'"(?:[^"\\]++|\\.)*+"?'
_TOKEN = re.compile(
    rb'"(id|method)"\s*+:\s*+(%b|-?\d++(?![.eE]))|%b|([\[{]++)|([\]}]++)' % (_STRING, _STRING)
)
_MAX_TOKENS = 1_000_000


class RpcError(Exception):
    """The proxy's own answer to a request. It repeats nothing of it."""

    def __init__(self, code: int, message: str, request_id: Any = None) -> None:
        super().__init__(message)
        self.code, self._id = code, request_id

    def reply(self, request_id: Any = None) -> Json:
        error = {"code": self.code, "message": f"[Reticent] {self}"}
        return {"jsonrpc": "2.0", "id": self._id if request_id is None else request_id, "error": error}


def parsed(line: bytes) -> Json:
    if len(line) > MAX_BODY_BYTES:
        problem = f"the message is over {MAX_BODY_BYTES >> 20} MiB: shorten it"
        raise RpcError(INVALID_REQUEST, problem, _request_id(line))
    if is_crowded(line):
        problem = f"the message has over {MAX_BRACKETS:,} lists and objects: shorten it"
        raise RpcError(INVALID_REQUEST, problem, _request_id(line))
    try:
        value = strict_json(line)
    except ValueError as error:
        problem = f"the message is not valid JSON in UTF-8, and was not passed on: {error}"
        raise RpcError(PARSE_ERROR, problem, _request_id(line)) from None
    return well_formed(value)


def _request_id(line: bytes) -> Any:
    """Of a request that cannot be parsed, whose sender would otherwise wait for ever."""
    depth, found = 0, {}
    for token in islice(_TOKEN.finditer(line), _MAX_TOKENS):
        depth += len(token[3] or b"") - len(token[4] or b"")
        if depth == 1 and token[1]:
            found[token[1]] = token[2]
    with suppress(KeyError, ValueError):
        return from_json(found[b"id"]) if b"method" in found else None
    return None


def well_formed(value: Any) -> Json:
    if not isinstance(value, dict):
        raise RpcError(INVALID_REQUEST, "send one JSON-RPC object at a time: a batch is not accepted")
    try:
        return plain(typed(value))
    except ValidationError:
        known = value["id"] if "method" in value and type(value.get("id")) in (int, str) else None
        raise RpcError(INVALID_REQUEST, "it is not a JSON-RPC 2.0 message of MCP", known) from None


def typed(message: Json) -> JSONRPCMessage:
    # Not the library's union, which takes a request with a bad id for a notification.
    if "method" in message:
        return (JSONRPCRequest if "id" in message else JSONRPCNotification).model_validate(message)
    return (JSONRPCError if "error" in message else JSONRPCResponse).model_validate(message)


def plain(message: JSONRPCMessage) -> Json:
    return message.model_dump(exclude_unset=True)


def encoded(message: Json) -> bytes:
    return to_json(message, inf_nan_mode="null")


def is_request(message: Json) -> bool:
    return "method" in message and "id" in message


def at(value: Any, *keys: str) -> Any:
    """None where the path leads nowhere: either side may send any shape."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def objects(value: Any) -> list[Json]:
    return [entry for entry in value if isinstance(entry, dict)] if isinstance(value, list) else []


def stateless_version(message: Json) -> str | None:
    """From 2026-07-28 on there is no handshake, and each request names its version."""
    version = at(message, "params", "_meta", PROTOCOL_VERSION_META_KEY)
    return version if isinstance(version, str) and message["method"] != "initialize" else None
