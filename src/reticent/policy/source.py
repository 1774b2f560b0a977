"""A file in one of the `FORMATS`, parsed, and errors that point into it without quoting its values."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from reticent.errors import InputError
from reticent.files import read_text
from reticent.policy.formats import JSON, TOML, Format, MalformedError, RepeatedKeyError, advice, format_of
from reticent.policy.names import is_quotable

MAX_FILE_BYTES = 8 * 2**20  # Ten thousand secrets take two or three.
MAX_BRACKETS = 1_000_000  # Parsed, each takes 30 times its room.
MAX_DOTS = 100  # in a key. tomllib takes memory in the square of their number.
_SOUGHT = 200  # characters of a key, when its line is looked for

_LONG_KEY = re.compile(
    rf"""(?:\.[ \t]*+(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*+){{{MAX_DOTS + 1}}}"""
)

Place = tuple[str | int, ...]


@dataclass(frozen=True)
class Source:
    name: str
    text: str = field(default="", repr=False)

    @classmethod
    def read(cls, path: Path) -> "Source":
        return cls(str(path), read_text(path, MAX_FILE_BYTES))

    @property
    def format(self) -> Format:
        return format_of(self.name, self.text)

    @property
    def is_json(self) -> bool:
        return self.format is JSON

    def parse(self, form: Format | None = None) -> Any:
        form = form or self.format
        if self.text.count("[") + self.text.count("{") > MAX_BRACKETS:
            raise InputError(f"{self.name} has over {MAX_BRACKETS:,} lists and objects: split it")
        if form is TOML and _LONG_KEY.search(self.text):
            raise InputError(f"{self.name} has a key with over {MAX_DOTS} dots: shorten it")
        try:
            return form.parse(self.text)
        except RepeatedKeyError as error:
            raise self._repeated(error.args[0]) from None
        except MalformedError as error:
            fault = error
        except (RecursionError, ValueError):
            fault = MalformedError("nests too deeply or has a number that is too long")
        line = self.text.split("\n", fault.line)[fault.line - 1] if fault.line else ""
        raise InputError(f"{self.name} {fault.cause}; {fault.fix or advice(form, self.name, line)}")

    def error(self, place: Place, problem: str, word: str | None = None) -> InputError:
        """An error at `place`. `word` is the entry at fault, if `place` is a list."""
        # A key that is missing has no line, but its table has.
        return self._error(place, self._line(place, word) or self._line(place[:-1], None), problem)

    def error_at_key(self, place: Place, key: str, problem: str) -> InputError:
        """For a key that was not expected, and so could be a value: {"Ada Quill": {...}}."""
        return self._error(
            (*place, key) if is_quotable(key) else place, self._line((*place, key), None), problem
        )

    def _error(self, place: Place, line: int | None, problem: str) -> InputError:
        path = "".join(f"[{part + 1}]" if isinstance(part, int) else f".{part}" for part in place)
        where = [self.name, f"line {line}" if line else "", path.removeprefix(".")]
        return InputError(f"{', '.join(filter(None, where))}: {problem}".removeprefix(": "))

    def _line(self, place: Place, word: str | None) -> int | None:
        """tomllib keeps no positions, so follow the keys through the text, past any comment lines."""
        text, at = re.sub(r"(?m)^[ \t]*#.*$", "", self.text), 0
        patterns = []
        for part in place:
            if isinstance(part, str):
                patterns.append(rf"(?<![\w-]){re.escape(part[:_SOUGHT])}(?=[\"']?[ \t]*[=:\].])")
            elif patterns and place[0] in ("rules", "secrets") and len(patterns) == 1:
                patterns *= part + 1
        if word is not None:
            patterns.append(rf"[\"']{re.escape(word[:_SOUGHT])}")
        for pattern in patterns:
            if not (found := re.compile(pattern, re.IGNORECASE).search(text, at)):
                return None
            at = found.end()
        return text.count("\n", 0, at) + 1 if patterns else None

    def _repeated(self, key: str) -> InputError:
        if is_quotable(key):
            return self.error((key,), "this key appears twice; keep one")
        return self.error((), f"a key appears twice, first in line {self._line((key,), None) or 1}; keep one")


def parse_json(text: str, name: str = "") -> Any:
    """`name` is what an error calls the text."""
    return Source(name, text).parse(JSON)
