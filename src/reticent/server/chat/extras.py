"""What a reply has besides its text and calls, on its way to someone other than the owner.

Reasoning, log-probabilities and a server's own keys are never held. They pass, or they are dropped.
"""

from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from reticent.guard.arguments import walk, written
from reticent.server.backend import Json
from reticent.server.chat.wire import is_text, without

_SHOWN_OF_A_TOKEN = ("token", "logprob", "bytes")


def is_reasoning(key: str) -> bool:
    return key.startswith(("reasoning", "thinking"))


@dataclass(frozen=True)
class Extras:
    passes: Callable[[str], bool]

    def keys(self, extras: Json, sent: Mapping[str, str] | None = None) -> Json:
        """`sent` is what a stream has released under each key."""
        failed = [key for key in extras if not self._is_harmless(extras[key], (sent or {}).get(key, ""))]
        if any(map(is_reasoning, failed)):  # Servers give the same reasoning in several shapes.
            failed += filter(is_reasoning, extras)
        return without(extras, *failed)

    def parts(self, parts: list[Any]) -> list[Any]:
        """Their text has passed. The rest of them passes or goes together, since a value may span several."""
        rest = [without(part, "type", "text") if is_text(part) else part for part in parts]
        if self._is_harmless([part for part in rest if part and isinstance(part, dict)], ""):
            return parts
        texts = [part for part in parts if isinstance(part, str) or is_text(part)]
        return [part if isinstance(part, str) else {"type": "text", "text": part["text"]} for part in texts]

    @staticmethod
    def logprobs(logprobs: Json | None, text: str) -> Json | None:
        """Only those that spell the text that passed, and none of the words that were not chosen."""
        try:
            tokens = [{key: t.get(key) for key in _SHOWN_OF_A_TOKEN} for t in (logprobs or {})["content"]]
            spelt = b"".join(bytes(token["bytes"] or token["token"].encode()) for token in tokens)
        except (KeyError, TypeError, AttributeError, ValueError):
            return None
        if spelt != text.encode():
            return None
        return {"content": [token | {"top_logprobs": []} for token in tokens], "refusal": None}

    def _is_harmless(self, value: Any, before: str) -> bool:
        if not value or isinstance(value, bool):
            return True
        if isinstance(value, str):
            return self.passes(before + value)
        columns: dict[tuple[str, ...], list[str]] = defaultdict(list)
        for path, found in walk(value):
            if isinstance(found, list) and any(type(item) is int for item in found):
                return False  # Token ids spell a text that cannot be read here.
            cell = "" if isinstance(found, dict | list) else written(found)
            columns[tuple(step for step in path if isinstance(step, str))].append(cell)
        # A list's entries may be whole texts, or the tokens of one.
        lines = []
        for keys, cells in columns.items():
            different = list(dict.fromkeys(cells))
            lines += [
                f"{' '.join(keys[-1:])}: {' | '.join(different)}",
                "".join(cells) * (len(different) > 1),
            ]
        return self.passes("\n".join(lines))


class AllExtras(Extras):
    """For the owner, and when only observing."""

    def _is_harmless(self, value: Any, before: str) -> bool:
        return True

    @staticmethod
    def logprobs(logprobs: Json | None, text: str) -> Json | None:
        return logprobs
