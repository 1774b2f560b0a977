"""One choice's text as it comes: cut at a stop sequence, with tool calls taken out whole."""

import json
import secrets
from collections.abc import Sequence

from reticent.engine.chat import TOOL_CALL, TOOL_CALL_END
from reticent.server.backend import Json


class Choice:
    """Turns text into deltas. `finish` is set once it wants no more."""

    def __init__(self, stops: Sequence[str], tools: bool = False, parallel: bool = True) -> None:
        self._marks = [*filter(None, stops), *[TOOL_CALL] * tools]
        self._tools, self._parallel = tools, parallel
        self._held = ""  # may be the start of a mark
        self._call: list[str] | None = None  # the text so far, inside a call
        self._calls = 0
        self._after_call = False
        self.finish: str | None = None

    def add(self, text: str) -> list[Json]:
        deltas: list[Json] = []
        self._held += text
        while not self.finish:
            marks = self._marks if self._call is None else [TOOL_CALL_END]
            before, mark, self._held = _split(self._held, marks)
            deltas += self._take(before)
            if not mark:
                break
            if self._call is not None:
                deltas += self._close_call()
            elif self._tools and mark == TOOL_CALL:
                self._call = []
            else:
                self._finish("stop")
        return deltas

    def end(self, reason: str) -> list[Json]:
        """No more text will come, for the given finish reason."""
        if self.finish:
            return []
        deltas = self._take(self._held)
        if self._call is not None:  # Some models stop before the closing tag.
            deltas += self._close_call()
        self._finish(reason)
        return deltas

    def _finish(self, reason: str) -> None:
        self.finish = self.finish or ("tool_calls" if self._calls and reason == "stop" else reason)

    def _take(self, text: str) -> list[Json]:
        if self._call is not None:
            self._call.append(text)
            return []
        if self._after_call:  # The line break between two calls is no content.
            text = text.lstrip()
            self._after_call = not text
        return [{"content": text}] if text else []

    def _close_call(self) -> list[Json]:
        """A broken call is dropped: as content it would reach a reader whom it was not meant for."""
        function, self._call, self._after_call = _function("".join(self._call or ())), None, True
        if not function:
            return []
        call = {"index": self._calls, "id": f"call_{secrets.token_hex(12)}", "type": "function"}
        self._calls += 1
        if not self._parallel:
            self._finish("stop")
        return [{"tool_calls": [call | {"function": function}]}]


def _split(text: str, marks: Sequence[str]) -> tuple[str, str, str]:
    """Around the mark that ends first. With none, the last part is what may yet become one."""
    if found := [(at + len(mark), at) for mark in marks if (at := text.find(mark)) >= 0]:
        end, start = min(found)
        return text[:start], text[start:end], text[end:]
    starts = range(max(0, len(text) - max(map(len, marks), default=0)), len(text))
    start = next((at for at in starts if any(mark.startswith(text[at:]) for mark in marks)), len(text))
    return text[:start], "", text[start:]


def _function(text: str) -> Json | None:
    try:
        call = json.loads(text)
        name, arguments = call["name"], call.get("arguments") or {}
        arguments = json.loads(arguments) if isinstance(arguments, str) else arguments
        written = json.dumps(arguments, ensure_ascii=False, allow_nan=False)
        (name + written).encode()  # Half a surrogate pair could not be sent.
    except (ValueError, TypeError, KeyError, RecursionError):
        return None
    return {"name": name, "arguments": written} if name and isinstance(arguments, dict) else None
