"""Takes the values under `never` out of a request, wherever they are written."""

import base64
import hashlib
import json
import re
import threading
from bisect import bisect_left, bisect_right
from collections import OrderedDict
from itertools import accumulate
from typing import Any

from reticent.language.values import Text
from reticent.policy import Policy
from reticent.review.masks import mask
from reticent.server.backend import Json
from reticent.server.chat.wire import is_text

Cut = tuple[int, int, str]  # a span, and its mask
Keys = tuple[str, ...]

_CACHED_TEXTS = 4096
_SETTINGS = ("model", "seed", "logit_bias", "max_tokens", "max_completion_tokens")
_SCHEMAS = ("tools", "functions", "tool_choice", "function_call", "response_format")
_DATA_URL = re.compile(r"(data:[\w./+;=-]*;base64,)([\w+/=\s]*+)")
_TELLING = re.compile(r"[\s@]|\d(?:\D*\d){3}")
_LONG_NUMBER = 10**4  # Outside a call's arguments, a shorter one is a setting or a schema's bound.


class Masker:
    """For one policy. A conversation comes again with each turn, so it remembers where the cuts were."""

    def __init__(self, policy: Policy) -> None:
        never = [name for name in policy.general.never if name in policy.profile]
        self._values = [(name, policy.profile[name], mask(number)) for number, name in enumerate(never, 1)]
        self._known: OrderedDict[bytes, list[Cut]] = OrderedDict()
        self._lock = threading.Lock()

    def request(self, body: Json) -> Json:
        if not self._values:
            return body
        return {
            key: value if key in _SETTINGS else self._masked(value, (key,)) for key, value in body.items()
        }

    def _masked(self, value: Any, keys: Keys, in_call: bool = False) -> Any:
        if isinstance(value, dict):
            rename = self._name if keys[0] in (*_SCHEMAS, "messages") and not in_call else self._text
            return {rename(k): self._masked(v, (*keys, k), in_call) for k, v in value.items()}
        if isinstance(value, list):
            return self._across([self._masked(entry, keys, in_call) for entry in value])
        if isinstance(value, str) and not in_call:
            if keys[-1] == "arguments":
                return self._arguments(value)
            return self._name(value) if _is_a_name(keys) else self._file(value) or self._text(value)
        if value is None or (not in_call and abs(value) < _LONG_NUMBER):
            return value
        # A yes or a no is a value only beside its field's name.
        label, text = f"{keys[-1]}: ", value if isinstance(value, str) else json.dumps(value)
        cuts = [
            (max(0, a - len(label)), b - len(label), m)
            for a, b, m in self._cuts(label + text)
            if b > len(label)
        ]
        return _cut(text, cuts) if cuts else value

    def _arguments(self, text: str) -> str:
        """They stay JSON, since servers parse the calls of earlier turns."""
        try:
            parsed = json.loads(text)
            masked = self._masked(parsed, ("",), in_call=True)
        except (ValueError, RecursionError):
            return self._text(text)
        return self._text(text) if masked == parsed else json.dumps(masked, ensure_ascii=False)

    def _across(self, parts: list[Any]) -> list[Any]:
        """A model reads the text parts of a message as one, so a value may run across them."""
        texts = [part for part in parts if is_text(part)]
        if len(texts) > 1 and (cuts := self._cuts("".join(part["text"] for part in texts))):
            starts = list(accumulate((len(part["text"]) for part in texts), initial=0))
            own: list[list[Cut]] = [[] for _ in texts]
            for a, b, stand_in in cuts:
                for n in range(bisect_right(starts, a) - 1, bisect_left(starts, b)):
                    own[n].append((max(0, a - starts[n]), b - starts[n], stand_in * (a >= starts[n])))
            for part, its_cuts in zip(texts, own, strict=True):
                part["text"] = _cut(part["text"], its_cuts)
        return parts

    def _name(self, name: str) -> str:
        """A mask would break it, and the "single" of get_single_order tells nothing. A long number does."""
        return _cut(name, [cut for cut in self._cuts(name) if _TELLING.search(name, cut[0], cut[1])])

    def _file(self, text: str) -> str | None:
        """A data URL that holds text is masked inside its base64. Any other cannot be read."""
        if not (found := _DATA_URL.fullmatch(text)):
            return None
        try:
            inside = base64.b64decode(found[2]).decode(errors="replace" if "text/" in found[1] else "strict")
        except ValueError:
            return text
        return (
            found[1] + base64.b64encode(self._text(inside).encode()).decode() if self._cuts(inside) else text
        )

    def _text(self, text: str) -> str:
        return _cut(text, self._cuts(text))

    def _cuts(self, text: str) -> list[Cut]:
        digest = hashlib.sha256(text.encode(errors="replace")).digest()
        with self._lock:
            if digest in self._known:
                self._known.move_to_end(digest)
                return self._known[digest]
        searched = Text(text)
        cuts = sorted((*span, m) for name, value, m in self._values for span in searched.find(name, value))
        with self._lock:
            self._known[digest] = cuts
            if len(self._known) > _CACHED_TEXTS:
                self._known.popitem(last=False)
        return cuts


def _is_a_name(keys: Keys) -> bool:
    """Whether the text at this place is an identifier of the protocol's, or of a tool's."""
    if keys[0] in _SCHEMAS:
        return keys[-1] in ("name", "type", "required", "format", "$ref", keys[0])
    is_called = keys[-1] == "name" and keys[-2:-1] in (("function",), ("custom",), ("function_call",))
    return keys[0] == "messages" and (is_called or keys[-1] in ("role", "type", "id", "tool_call_id"))


def _cut(text: str, cuts: list[Cut]) -> str:
    kept, done = [], 0
    for start, end, stand_in in cuts:
        if start >= done:
            kept += [text[done:start], stand_in]
        done = max(done, end)
    return "".join(kept) + text[done:]
