"""The parts of OpenAI's wire format that the proxy relies on. Any other key is carried along."""

import secrets
import time
from collections.abc import Iterator
from typing import Annotated, Any, Required, TypeVar

from pydantic import Field, TypeAdapter, ValidationError
from typing_extensions import TypedDict

from reticent.errors import InputError
from reticent.server.backend import Json
from reticent.server.errors import ApiError

MAX_CHOICES = 128
MAX_ENTRIES = 50_000  # of messages, and of any list in one

T = TypeVar("T")
_List = Annotated[list[T], Field(max_length=MAX_ENTRIES, fail_fast=True)]  # Each fault takes a kilobyte.


class _Function(TypedDict, total=False):
    name: str | None
    arguments: str | Json | None
    input: str | None


class _Call(TypedDict, total=False):
    index: int | None
    id: str | None
    type: str | None
    function: _Function | None
    custom: _Function | None


class _Message(TypedDict, total=False):
    content: str | _List[str | Json] | None
    refusal: str | None
    tool_calls: _List[_Call] | None
    function_call: _Function | None


class _Turn(_Message, total=False):
    role: Required[str]
    name: str | None
    tool_call_id: str | None


class _Request(TypedDict, total=False):
    messages: Required[Annotated[_List[_Turn], Field(min_length=1)]]
    model: str | None
    stream: bool | None
    stream_options: Json | None
    response_format: Json | None
    tools: _List[Json] | None
    functions: _List[Json] | None


class _Choice(TypedDict, total=False):
    index: Annotated[int, Field(ge=0, lt=MAX_CHOICES)] | None
    message: _Message | None
    delta: _Message | None
    finish_reason: str | None
    logprobs: Json | None


class _Reply(TypedDict, total=False):
    choices: Annotated[list[_Choice], Field(max_length=MAX_CHOICES)] | None


_REQUEST, _REPLY = TypeAdapter(_Request), TypeAdapter(_Reply)
_KEYS = {key for shape in (_Function, _Call, _Turn, _Request) for key in shape.__annotations__}


def as_request(body: Any) -> Json:
    try:
        _REQUEST.validate_python(body, strict=True)
    except ValidationError as error:
        fault = error.errors(include_input=False)[0]
        place = ".".join(str(step) for step in fault["loc"] if step in _KEYS or isinstance(step, int))
        raise InputError(f"{place or 'the body'}: {fault['msg']}") from None
    return dict(body)


def as_reply(body: Any) -> Json:
    """A completion, or a chunk of one."""
    try:
        _REPLY.validate_python(body, strict=True)
    except ValidationError:
        raise bad_upstream("sent something that is no chat completion") from None
    return dict(body)


def bad_upstream(what: str) -> ApiError:
    return ApiError(502, "upstream_failed", f"the upstream {what}")


def is_text(part: Any) -> bool:
    is_typed = isinstance(part, dict) and part.get("type", "text") in ("text", "input_text", "output_text")
    return is_typed and isinstance(part.get("text"), str)


def texts_of(content: str | list[Any] | None) -> list[str]:
    parts: list[Any] = content if isinstance(content, list) else [content]
    return [
        part if isinstance(part, str) else part["text"]
        for part in parts
        if isinstance(part, str) or is_text(part)
    ]


def without(table: Json, *keys: str) -> Json:
    return {key: value for key, value in table.items() if key not in keys}


def heading(model: str | None) -> Json:
    """For a reply that no upstream has headed."""
    return {
        "id": f"chatcmpl-{secrets.token_hex(12)}",
        "created": int(time.time()),
        "model": model or "reticent",
    }


def as_chunks(completion: Json) -> Iterator[Json]:
    """A whole reply as a stream: each choice's message, then its end, then the usage."""
    head = without(completion, "choices", "usage") | {"object": "chat.completion.chunk"}
    for choice in completion["choices"]:
        delta, index = dict(choice["message"]), choice["index"]
        if calls := delta.get("tool_calls"):
            delta["tool_calls"] = [call | {"index": number} for number, call in enumerate(calls)]
        if any(delta.values()):
            said = without(choice, "message") | {"delta": delta, "finish_reason": None}
            yield without(head, "reticent") | {"choices": [said]}
        ended = {"index": index, "delta": {}, "finish_reason": choice.get("finish_reason")}
        yield head | {"choices": [ended if any(delta.values()) else without(choice, "message") | ended]}
        head = without(head, "reticent")  # Clients join the texts of keys that come twice.
    if completion.get("usage"):
        yield head | {"choices": [], "usage": completion["usage"]}
