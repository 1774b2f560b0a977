"""Takes the values under `never` out of a request, wherever they are written."""

import hashlib
import json
import re
import threading
from collections import OrderedDict
from itertools import accumulate
from typing import Any

from reticent.language.values import Text
from reticent.policy import Policy
from reticent.review.masks import mask
from reticent.server.backend import Json
from reticent.server.chat.wire import is_text

Cut = tuple[int, int, str]  # a span, and its mask

_CACHED_TEXTS = 4096
_SETTINGS = ("model", "seed", "logit_bias")
_MEDIA = re.compile(r"data:(?:image/(?!svg)|audio/|video/|application/pdf)[\w.+;=-]*;base64,[\w+/=\s-]*+")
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
            key: value if key in _SETTINGS or isinstance(value, int | float) else self._masked(value, key)
            for key, value in body.items()
        }

    def _masked(self, value: Any, key: str, in_call: bool = False) -> Any:
        if isinstance(value, dict):
            return {self._text(k): self._masked(v, k, in_call) for k, v in value.items()}
        if isinstance(value, list):
            return self._across([self._masked(entry, key, in_call) for entry in value])
        if value is None or (not in_call and key in ("role", "type")):
            return value
        if isinstance(value, str) and not in_call:
            if key == "arguments":
                return self._arguments(value)
            return value if _MEDIA.fullmatch(value) else self._text(value)
        if not in_call and abs(value) < _LONG_NUMBER:
            return value
        # A yes or a no is a value only beside its field's name.
        label, text = f"{key}: ", value if isinstance(value, str) else json.dumps(value)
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
            masked = self._masked(parsed, "", in_call=True)
        except (ValueError, RecursionError):
            return self._text(text)
        return self._text(text) if masked == parsed else json.dumps(masked, ensure_ascii=False)

    def _across(self, parts: list[Any]) -> list[Any]:
        """A model reads the text parts of a message as one, so a value may run across them."""
        texts = [part for part in parts if is_text(part)]
        if len(texts) > 1 and (cuts := self._cuts("".join(part["text"] for part in texts))):
            starts = accumulate((len(part["text"]) for part in texts), initial=0)
            for part, start in zip(texts, list(starts), strict=False):
                end = start + len(part["text"])
                own = [
                    (max(0, a - start), b - start, m * (a >= start))
                    for a, b, m in cuts
                    if a < end and start < b
                ]
                part["text"] = _cut(part["text"], own)
        return parts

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


def _cut(text: str, cuts: list[Cut]) -> str:
    kept, done = [], 0
    for start, end, stand_in in cuts:
        if start >= done:
            kept += [text[done:start], stand_in]
        done = max(done, end)
    return "".join(kept) + text[done:]
