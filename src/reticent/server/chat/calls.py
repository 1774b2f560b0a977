"""A tool call in each of its three wire forms. What the agent gets is rebuilt from what was checked."""

import json
import re
import secrets
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, Literal

from reticent.errors import InputError
from reticent.policy.source import parse_json
from reticent.server.backend import Json
from reticent.server.chat.wire import bad_upstream, without

Form = Literal["function", "custom", "function_call"]


@dataclass(frozen=True, repr=False)
class Call:
    form: Form
    name: str
    text: str  # its arguments as JSON, or a custom tool's free input
    rest: Json = field(default_factory=dict)  # its id, and what a provider wants to be handed back

    @classmethod
    def of(cls, form: Form, name: str, args: Any, rest: Json) -> "Call":
        is_input = form == "custom" and isinstance(args.get("input"), str)
        return cls(form, name, args["input"] if is_input else json.dumps(args, ensure_ascii=False), rest)

    @property
    def args(self) -> Any:
        """Arguments that do not parse stay text, which the guard refuses to pass."""
        if self.form == "custom":
            return {"input": self.text}
        try:
            parsed = parse_json(self.text.strip() or "{}")
        except InputError:
            return self.text
        return parsed if isinstance(parsed, dict | list) else self.text

    @property
    def is_whole(self) -> bool:
        """For a reply that was cut short. Only complete JSON shows where it ends."""
        return self.form != "custom" and bool(self.text.strip()) and not isinstance(self.args, str)

    def add_to(self, message: Json) -> None:
        inner = {"name": self.name, "input" if self.form == "custom" else "arguments": self.text}
        if self.form == "function_call":
            message["function_call"] = inner
        else:
            call = self.rest | {"id": self.rest.get("id") or f"call_{secrets.token_hex(12)}"}
            message.setdefault("tool_calls", []).append(call | {"type": self.form, self.form: inner})


def calls_in(message: Json) -> Iterator[Call]:
    for call in message.get("tool_calls") or ():
        form: Form = "custom" if call.get("custom") else "function"
        yield _call(form, call.get(form) or {}, without(call, "index", "type", "function", "custom"))
    if any((message.get("function_call") or {}).values()):
        yield _call("function_call", message["function_call"], {})


def without_calls(parts: list[Any]) -> list[Any]:
    """A client may act on a content part such as {"type": "tool_use"}, which the gate has not seen."""
    return [p for p in parts if isinstance(p, str) or not re.search("tool|call", str(p.get("type")))]


def _call(form: Form, inner: Json, rest: Json) -> Call:
    if not (inner.get("name") or "").strip():
        raise bad_upstream("sent a tool call with no name")
    given = inner.get("input" if form == "custom" else "arguments") or ""
    return Call(form, inner["name"], given if isinstance(given, str) else json.dumps(given), rest)
