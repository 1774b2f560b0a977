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


class Function(TypedDict, total=False):
    name: str | None
    arguments: str | Json | None
    input: str | None


class ToolCall(TypedDict, total=False):
    index: int | None
    id: str | None
    type: str | None
    function: Function | None
    custom: Function | None


class Message(TypedDict, total=False):
    content: str | _List[str | Json] | None
    refusal: str | None
    tool_calls: _List[ToolCall] | None
    function_call: Function | None


class Turn(Message, total=False):
    role: Required[str]
    name: str | None
    tool_call_id: str | None


class ChatRequest(TypedDict, total=False):
    """As OpenAI's. Any other key is for the upstream, or the local model."""

    messages: Required[Annotated[_List[Turn], Field(min_length=1)]]
    model: str | None
    stream: bool | None
    stream_options: Json | None
    response_format: Json | None
    tools: _List[Json] | None
    functions: _List[Json] | None


class Choice(TypedDict, total=False):
    index: Annotated[int, Field(ge=0, lt=MAX_CHOICES)] | None
    message: Message | None
    delta: Message | None
    finish_reason: str | None
    logprobs: Json | None


class Completion(TypedDict, total=False):
    """Or a chunk of one, as each event of a stream is."""

    choices: Annotated[list[Choice], Field(max_length=MAX_CHOICES)] | None


class Model(TypedDict, total=False):
    id: str


class Models(TypedDict, total=False):
    data: _List[Model] | None


_REQUEST, _REPLY, _MODELS = TypeAdapter(ChatRequest), TypeAdapter(Completion), TypeAdapter(Models)
_KEYS = {key for shape in (Function, ToolCall, Turn, ChatRequest) for key in shape.__annotations__}


def as_request(body: Any) -> Json:
    try:
        _REQUEST.validate_python(body, strict=True)
    except ValidationError as error:
        fault = error.errors(include_input=False)[0]
        place = ".".join(str(step) for step in fault["loc"] if step in _KEYS or isinstance(step, int))
        raise InputError(f"{place or 'the body'}: {fault['msg']}") from None
    return dict(body)


def as_reply(body: Any) -> Json:
    return _from_upstream(body, _REPLY, "chat completion")


def as_models(body: Any) -> Json:
    return _from_upstream(body, _MODELS, "list of models")


def _from_upstream(body: Any, shape: TypeAdapter[Any], name: str) -> Json:
    try:
        shape.validate_python(body, strict=True)
    except ValidationError:
        raise bad_upstream(f"sent something that is no {name}") from None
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
