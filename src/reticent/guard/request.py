"""One thing to check: a line of a batch, or the arguments of `Guard.check`. Validated once, here."""

import json
from typing import Any

from pydantic import Field, ValidationError, field_validator, model_validator

from reticent.errors import InputError
from reticent.guard import context as read
from reticent.guard.addressing import named_in
from reticent.guard.arguments import bare, measure
from reticent.policy.names import field_name, is_quotable
from reticent.policy.schema import Table, checked
from reticent.policy.source import parse_json

MAX_SECRETS = 50_000
MAX_SOURCES = 50_000
MAX_CONTEXT_CHARACTERS = 16_000_000
MAX_NAME_LENGTH = 1000


class Request(Table):
    """Make one with `Request.parse`. Null means absent, and a list of one needs no brackets."""

    id: Any = Field(default=None, repr=False)  # the caller's own, to be echoed
    message: str | None = Field(default=None, repr=False)
    tool: str | None = None
    args: Any = Field(default=None, repr=False)
    to: tuple[str, ...] = Field(default=(), repr=False)
    task: str | None = None
    instruction: str | None = Field(default=None, repr=False)
    secrets: tuple[str, ...] = Field(default=(), repr=False)
    context: tuple[read.Source, ...] = Field(default=(), repr=False)

    @classmethod
    def parse(cls, table: Any) -> "Request":
        """Raises InputError, naming the key at fault."""
        if not isinstance(table, dict) or not all(isinstance(key, str) for key in table):
            raise InputError('expected one object, like {"message": "..."}')
        if any(field_name(key) not in cls.model_fields and not is_quotable(key) for key in table):
            raise InputError(f"unknown key; the keys are: {', '.join(cls.model_fields)}")
        try:
            return cls.model_validate(table)
        except ValidationError as error:
            fault = error.errors(include_input=False)[0]
        if isinstance(cause := fault.get("ctx", {}).get("error"), InputError):
            raise InputError(" ".join([*map(str, fault["loc"]), str(cause)]))
        return checked(cls, table)  # It raises, with the usual words for an unknown key or a wrong type.

    @field_validator("id", "message", "instruction", mode="before")
    @classmethod
    def _within_limits(cls, value: Any) -> Any:
        measure(value)
        return value

    @field_validator("tool", "task", mode="before")
    @classmethod
    def _name(cls, value: Any) -> Any:
        measure(value, MAX_NAME_LENGTH)
        return value.strip() or None if isinstance(value, str) else value

    @field_validator("args", mode="before")
    @classmethod
    def _arguments(cls, value: Any) -> Any:
        measure(value)
        if isinstance(value, str):  # as the OpenAI API gives them
            value = parse_json(value.strip() or "{}", "as text")
            measure(value)
        if value is not None and not isinstance(value, dict | list):
            raise InputError('must be an object, like {"to": "...", "body": "..."}')
        return value

    @field_validator("to", mode="before")
    @classmethod
    def _recipients(cls, value: Any) -> list[str]:
        measure(given := _several(value))
        # A blank entry is a stranger, and must not vanish from beside the owner.
        return [name for entry in given for name in named_in(entry) or [""]] if value != "" else []

    @field_validator("secrets", mode="before")
    @classmethod
    def _secrets(cls, value: Any) -> list[Any]:
        measure(given := _several(value, MAX_SECRETS), MAX_CONTEXT_CHARACTERS)
        if not all(isinstance(secret, str) for secret in given):
            raise InputError('must be texts, like ["Dave is ill"]')
        return given

    @field_validator("context", mode="before")
    @classmethod
    def _sources(cls, value: Any) -> list[read.Source]:
        given = _several(value, MAX_SOURCES)
        measure([e.text if isinstance(e, read.Source) else e for e in given], MAX_CONTEXT_CHARACTERS)
        return list(map(_source, given))

    @model_validator(mode="after")
    def _one_thing_to_check(self) -> "Request":
        if self.args is not None and self.tool is None:
            raise InputError("args need a tool: give its name too")
        if (self.message is None) == (self.tool is None):
            raise InputError("give either a message, or a tool and its args")
        return self


def _several(value: Any, limit: int = MAX_SOURCES) -> list[Any]:
    given = (
        list(value) if isinstance(value, list | tuple | set | frozenset) else [value] * (value is not None)
    )
    if len(given) > limit:
        raise InputError(f"has more than the limit of {limit:,} entries: give fewer")
    return given


def _source(entry: Any) -> read.Source:
    if isinstance(entry, read.Source):
        return entry
    if isinstance(entry, str) or entry is None:
        return read.Source(entry or "")
    keys = {bare(key): value for key, value in entry.items()} if isinstance(entry, dict) else {}
    if not isinstance(keys.get("text"), str):
        return read.Source(json.dumps(entry, ensure_ascii=False))
    senders = named_in(keys.get("from") or keys.get("sender"))
    had_it = named_in([keys.get(key) for key in ("to", "cc", "bcc")])
    # Any other key, such as a subject or an id, was read too.
    plain = len(keys) == len(entry) and keys.keys() <= {"text", "from", "sender", "to", "cc", "bcc"}
    text = keys["text"] if plain else json.dumps(entry, ensure_ascii=False)
    return read.Source(text, ", ".join(senders), tuple(had_it))
