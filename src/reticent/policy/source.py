"""A TOML or JSON file, parsed, and errors that point into it without quoting its values."""

import json
import re
import tomllib
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from reticent.errors import InputError
from reticent.files import read_text
from reticent.policy.names import is_quotable

MAX_FILE_BYTES = 8 * 2**20  # Ten thousand secrets take two or three.

Place = tuple[str | int, ...]


@dataclass(frozen=True)
class Source:
    name: str
    text: str = field(default="", repr=False)

    @classmethod
    def read(cls, path: Path) -> "Source":
        return cls(str(path), read_text(path, MAX_FILE_BYTES))

    @property
    def is_json(self) -> bool:
        return self.name.lower().endswith(".json") or self.text.lstrip().startswith("{")

    def parse(self, as_json: bool = False) -> Any:
        try:
            if as_json or self.is_json:
                table = json.loads(self.text, object_pairs_hook=self._without_twins)
                json.dumps(table, ensure_ascii=False).encode()  # JSON can spell half of a character.
                return table
            return tomllib.loads(self.text)
        except InputError:
            raise
        except json.JSONDecodeError as error:
            cause = f"is not valid JSON: {error.msg} (at line {error.lineno}, column {error.colno})"
        except tomllib.TOMLDecodeError as error:
            cause = f"is not valid TOML: {error}"
        except UnicodeEncodeError:
            cause = "has a \\u escape that is no character"
        except (RecursionError, ValueError):
            cause = "nests too deeply or has a number that is too long"
        raise InputError(f"{self.name} {cause}; check its quotes, commas and brackets")

    def error(self, place: Place, problem: str, word: str | None = None) -> InputError:
        """An error at `place`. `word` is the entry at fault, if `place` is a list."""
        path = "".join(f"[{part + 1}]" if isinstance(part, int) else f".{part}" for part in place)
        line = self._line(place, word)
        where = [self.name, f"line {line}" if line else "", path.removeprefix(".")]
        return InputError(f"{', '.join(filter(None, where))}: {problem}".removeprefix(": "))

    def _line(self, place: Place, word: str | None) -> int | None:
        """tomllib keeps no positions, so follow the keys through the text, past any comment lines."""
        text, at = re.sub(r"(?m)^[ \t]*#.*$", "", self.text), 0
        patterns = []
        for part in place:
            if isinstance(part, str):
                patterns.append(rf"(?<![\w-]){re.escape(part)}(?=[\"']?[ \t]*[=:\].])")
            elif patterns and place[0] in ("rules", "secrets") and len(patterns) == 1:
                patterns *= part + 1
        if word is not None:
            patterns.append(rf"[\"']{re.escape(word)}")
        for pattern in patterns:
            if not (found := re.compile(pattern, re.IGNORECASE).search(text, at)):
                return None
            at = found.end()
        return text.count("\n", 0, at) + 1 if patterns else None

    def _without_twins(self, pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        table: dict[str, Any] = {}
        for key, value in pairs:
            if key in table and is_quotable(key):
                raise self.error((key,), "this key appears twice; keep one")
            if key in table:
                where = self._line((key,), None) or 1
                raise self.error((), f"a key appears twice, first in line {where}; keep one")
            table[key] = value
        return table
