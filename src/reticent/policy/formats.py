"""The formats that a policy or a profile may be written in. To read another, add it to `FORMATS`.

Nothing here quotes a file's text, but for a key that is repeated.
"""

import json
import re
import tomllib
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import PurePath
from typing import Any

_NOT_READ = (".csv", ".tsv", ".yaml", ".yml", ".ini", ".vcf", ".xml", ".rtf")
_KEY = r"""\s*+(?:[A-Za-z0-9_.-]++|"[^"]*+")\s*+="""
_UNQUOTED = r"""^(?:[^"']|"[^"]*+"|'[^']*+')*?"""

_SLIPS = {
    r"^\s*```": "remove the lines of ``` around it",
    r"\r(?!$)": "save it with Windows or Unix line ends",
    _UNQUOTED + "[\u201c\u201d\u201e\u2018\u2019]": "replace its curly quotes with straight ones",
    _UNQUOTED + "\u00a0": "replace its no-break spaces with plain ones",
}
_TOML_SLIPS = {
    r"(?i)^\s*+(?:observe|by.?reference)\s*+=": "write true or false, in small letters and without quotes",
    rf"""^(?!{_KEY})\s*+\w[^="'#]*+=""": 'put a name with spaces or accents in quotes, as "Full Name"',
    rf"""^{_KEY}\s*+\[?+\s*+[^\s"'[{{\]]""": (
        "put the value in quotes; only true, false, a number like 72.5 and a date like 1990-12-31 need none"
    ),
}
_JSON_SLIPS = {
    r'":\s*+(?:\+|0\d|\d++[-/ ]\d|\d++,\d)': "put a phone number, a code, a date or a decimal comma in quotes"
}


@dataclass
class MalformedError(Exception):
    """`cause` follows the file's name. With no `fix`, one is guessed from the look of the line."""

    cause: str
    line: int = 0
    fix: str = ""


class RepeatedKeyError(Exception):
    """Its argument is the key, which may be a personal value."""


@dataclass(frozen=True)
class Format:
    name: str
    suffixes: tuple[str, ...]
    parse: Callable[[str], Any]  # to dicts, lists and scalars, or raises one of the two errors above
    slips: Mapping[str, str]  # what a faulty line looks like, and its fix


def _toml(text: str) -> Any:
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        cause = f"is not valid TOML: {error}"
    line = int(found[1]) if (found := re.search(r"at line (\d+)", cause)) else text.count("\n") + 1
    if "Cannot overwrite" not in cause and "twice" not in cause:
        raise MalformedError(cause, line)
    if listed := re.match(r"\s*\[+\s*(rules|secrets)\s*\]", text.split("\n")[line - 1], re.IGNORECASE):
        raise MalformedError(cause, line, f"put [[{listed[1].lower()}]], in double brackets, above each")
    raise MalformedError(cause, line, "a key or a table appears twice, so keep one")


def _json(text: str) -> Any:
    try:
        table = json.loads(text, object_pairs_hook=_without_repeats)
        json.dumps(table, ensure_ascii=False).encode()  # JSON can spell half of a character.
    except json.JSONDecodeError as error:
        cause = f"is not valid JSON: {error.msg} (at line {error.lineno}, column {error.colno})"
        raise MalformedError(cause, error.lineno) from None
    except UnicodeEncodeError:
        raise MalformedError("has a \\u escape that is no character") from None
    return table


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    table: dict[str, Any] = {}
    for key, value in pairs:
        if key in table:
            raise RepeatedKeyError(key)
        table[key] = value
    return table


TOML = Format("TOML", (".toml",), _toml, _TOML_SLIPS)
JSON = Format("JSON", (".json",), _json, _JSON_SLIPS)
FORMATS = (TOML, JSON)


def format_of(name: str, text: str) -> Format:
    """By the file's ending. What would be TOML is JSON if it opens with a brace, as TOML never does."""
    named = next((form for form in FORMATS if name.lower().endswith(form.suffixes)), TOML)
    return JSON if named is TOML and text.lstrip().startswith("{") else named


def advice(form: Format, name: str, line: str) -> str:
    """What to do about a file that does not parse, given the line at fault."""
    if (suffix := PurePath(name).suffix.lower()) in _NOT_READ and suffix not in form.suffixes:
        choices = "JSON" if form is JSON else " or ".join(known.name for known in FORMATS)
        return f"{suffix} files are not read, so write it as {choices}"
    fitting = (fix for sign, fix in (_SLIPS | dict(form.slips)).items() if re.search(sign, line[:1000]))
    return next(fitting, "check its quotes, commas and brackets")
