"""The API's OpenAPI document. `tests/server/test_spec.py` holds it to the routes and to their answers."""

import re
from dataclasses import dataclass
from functools import cache
from importlib.metadata import version
from typing import Any, Literal, NotRequired, get_args

from pydantic import TypeAdapter, create_model
from typing_extensions import TypedDict

from reticent.guard.request import Request
from reticent.guard.verdict import Action, Finding, Verdict
from reticent.review.hold import Reading, State
from reticent.server.backend import Json
from reticent.server.chat.wire import ChatRequest, Completion, Model, Models
from reticent.server.errors import Error
from reticent.server.reviews import DECISIONS


class Review(TypedDict):
    """All that an agent learns of a hold."""

    id: str
    state: State


class _Case(TypedDict, total=False):
    message: str
    args: Any
    before: str
    task: str | None
    instruction: str | None
    secrets: list[str]
    context: list[Reading]
    findings: list[Finding]
    omitted: int
    redacted: Any
    regarding: str
    edited: bool
    result: Any


class Hold(Review, _Case):
    """In a list, and once its text is deleted, it has no message, findings or context."""

    person: str
    revision: int
    via: str
    created: str
    changed: str
    expires: str | None
    tool: str | None
    to: list[str]
    items: list[str]
    reasons: list[str]
    note: str
    server: NotRequired[str]
    told: NotRequired[list[str]]


class Holds(TypedDict):
    object: Literal["list"]
    data: list[Hold]
    policy_error: str | None


class Collected(Review):
    to: list[str]
    message: NotRequired[str]
    tool: NotRequired[str]
    args: NotRequired[Any]


class Checked(TypedDict):
    action: Action
    review_id: str | None
    state: NotRequired[State]
    reviews: NotRequired[list[Review]]


class Screened(Completion, total=False):
    """`reticent` is there if something was stopped, or an approved hold was delivered."""

    reticent: Checked


class Health(TypedDict):
    status: Literal["ok", "degraded"]
    reason: NotRequired[str]


# `Request` declares these as they are once parsed.
_Texts: Any = (str | list[str] | None, None)
Line = create_model(
    "Line",
    __base__=Request,
    __doc__="A line of `reticent check --batch`: a `message`, or a `tool` with its `args`.",
    args=(Json | list[Any] | str | None, None),
    to=_Texts,
    secrets=_Texts,
    context=(str | Json | list[str | Json] | None, None),
)


@dataclass(frozen=True)
class _Operation:
    summary: str
    roles: tuple[str, ...]  # whose keys open it; with none, it needs no key
    reply: Any  # for `str`, plain text
    body: Any = None
    parameters: tuple[Json, ...] = ()
    error: Any = Error


def _parameter(place: str, name: str, **schema: object) -> Json:
    return {"in": place, "name": name, "required": place == "path", "schema": {"type": "string", **schema}}


_AGENT, _REVIEWER, _EITHER = ("agent",), ("reviewer",), ("agent", "reviewer")
_ANY_ERROR = Error | Json  # The upstream's own keep their shape.
_HEADERS = _parameter("header", "Reticent-To"), _parameter("header", "Reticent-Task")
_STATE = _parameter("query", "state", enum=[*get_args(State), "all"], default="held")
_OPERATIONS = {
    "POST /v1/chat/completions": _Operation(
        "Complete a chat under the policy", _AGENT, Screened, ChatRequest, _HEADERS, _ANY_ERROR
    ),
    "GET /v1/models": _Operation("List the models", _AGENT, Models, error=_ANY_ERROR),
    "GET /v1/models/{name}": _Operation("Get one of them", _AGENT, Model, error=_ANY_ERROR),
    "POST /v1/check": _Operation(
        "Check a message or a call. The reviewer gets the verdict", _EITHER, Checked | Verdict, Line, _HEADERS
    ),
    "GET /v1/reviews": _Operation("List the newest holds", _REVIEWER, Holds, parameters=(_STATE,)),
    "GET /v1/reviews/{id}": _Operation("Get a hold, or as the agent its state", _EITHER, Review | Hold),
    "POST /v1/reviews/{id}/collect": _Operation("Take what was approved, once", _AGENT, Collected),
    **{
        f"POST /v1/reviews/{{id}}/{verb}": _Operation(f"{verb.title()} a hold", _REVIEWER, Hold, body)
        for verb, body in DECISIONS.items()
    },
    "GET /health": _Operation("See whether a policy is broken", (), Health),
    "GET /metrics": _Operation("Get Prometheus metrics. A reviewer's key adds their findings", (), str),
    "GET /openapi.json": _Operation("Get this document", (), Json),
}


@cache
def document() -> Json:
    shapes = [shape for one in _OPERATIONS.values() for shape in (one.reply, one.body, one.error)]
    schemas, named = TypeAdapter.json_schemas(
        [(shape, "validation", TypeAdapter(shape)) for shape in dict.fromkeys(shapes)],
        ref_template="#/components/schemas/{model}",
    )
    schema_of = {shape: schema for (shape, _), schema in schemas.items()}
    paths: Json = {}
    for route, operation in _OPERATIONS.items():
        method, path = route.split()
        paths.setdefault(path, {})[method.lower()] = _described(path, operation, schema_of)
    keys = {role: {"type": "http", "scheme": "bearer"} for role in _EITHER}
    return {
        "openapi": "3.1.0",
        "info": {"title": "Reticent", "version": version("reticent")},
        "paths": paths,
        "components": {"schemas": named["$defs"], "securitySchemes": keys},
    }


def _described(path: str, operation: _Operation, schema_of: dict[Any, Json]) -> Json:
    def content(shape: Any) -> Json:
        return {"text/plain" if shape is str else "application/json": {"schema": schema_of[shape]}}

    streamed: Json = {"text/event-stream": {}} if operation.body is ChatRequest else {}
    done = {"description": "Done.", "content": content(operation.reply) | streamed}
    failed = {"description": "Refused, or failed.", "content": content(operation.error)}
    body = {"content": content(operation.body), "required": operation.body in (ChatRequest, Line)}
    in_path = [_parameter("path", name) for name in re.findall(r"{(\w+)}", path)]
    return {
        "summary": operation.summary,
        "security": [{role: []} for role in operation.roles],
        "parameters": [*in_path, *operation.parameters],
        **({"requestBody": body} if operation.body else {}),
        "responses": {"200": done, "4XX": failed, "5XX": failed},
    }
