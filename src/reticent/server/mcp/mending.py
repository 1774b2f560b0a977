"""Lets the library read a message in which a server has cut a text inside an emoji."""

import re
from functools import cache
from typing import Any

from mcp_types import jsonrpc_message_adapter as adapter
from pydantic import ValidationError

_ESCAPE = re.compile(rb"\\\\|\\ud[89ab]\w\w\\ud[c-f]\w\w|(\\ud[89a-f][0-9a-f]{2})", re.IGNORECASE)


@cache
def mend_half_characters() -> None:
    """Both transports parse with this one adapter, drop what it refuses, and offer no hook before it."""
    strict = adapter.validate_json

    def lenient(data: str | bytes, /, **options: Any) -> Any:
        try:
            return strict(data, **options)
        except ValidationError:
            raw = data.encode(errors="replace") if isinstance(data, str) else data
            return strict(_ESCAPE.sub(lambda found: rb"\ufffd" if found[1] else found[0], raw), **options)

    adapter.validate_json = lenient  # type: ignore[method-assign, assignment]
