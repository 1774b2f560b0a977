"""A person's fields and their values."""

import math
from collections.abc import Iterator, Mapping
from datetime import date, time
from pathlib import Path
from typing import Any

from reticent.policy.names import field_name, match_key
from reticent.policy.schema import PolicyFile
from reticent.policy.source import Place, Source

MAX_FIELDS = 500
MAX_NAME_LENGTH = 100

Scalar = str | int | float | bool | date | time
Value = Scalar | tuple[Scalar, ...]

# In TOML these land in whichever table precedes them. As fields they would silently protect nothing.
POLICY_KEYS = ("default", "allow", "ask", "deny", "never")


class Profile(Mapping[str, Value]):
    """Values by field name. `names` also has the fields that were left blank."""

    def __init__(self, fields: Mapping[str, Any], source: Source | None = None, place: Place = ()) -> None:
        source = source or Source("the profile")
        if len(fields) > MAX_FIELDS:
            raise source.error(place, f"has more than {MAX_FIELDS} fields; remove some")
        self._values: dict[str, Value] = {}
        names: dict[str, str] = {}
        for typed, value in fields.items():
            name, here = field_name(typed), (*place, typed)
            if not 0 < len(name) <= MAX_NAME_LENGTH:
                raise source.error(place, f"a field name needs 1 to {MAX_NAME_LENGTH} letters or digits")
            if name in POLICY_KEYS:
                raise source.error(here, "this is not a field; move it under [policy]")
            if match_key(name) in names:
                raise source.error(here, f"this is the field '{names[match_key(name)]}' again; keep one")
            parts = value if isinstance(value, list | tuple) else [value]
            if not all(item is None or isinstance(item, Scalar) for item in parts):
                raise source.error_at_key(
                    place,
                    typed,
                    "a value is text, a number, a date, true or false, or a list of those; "
                    "give each nested part a field of its own, like address_city for a city within address",
                )
            names[match_key(name)] = name
            filled = tuple(_tidy(item) for item in parts if not _is_blank(item))
            if parts is value:
                self._values[name] = filled
            elif filled:
                self._values[name] = filled[0]
        self.names = tuple(names.values())

    @classmethod
    def load(cls, path: str | Path) -> "Profile":
        """Read a file that has the fields at its top, or under `profile`."""
        source = Source.read(Path(path))
        table = source.parse()
        if isinstance(table, list) and len(table) == 1:
            [table] = table
        if not isinstance(table, dict):
            raise source.error(
                (), 'a profile is one object, like {"name": "..."}; keep one person in the file'
            )
        for key, value in table.items():
            if key.lower() == "profile" and isinstance(value, dict):
                if stray := [other for other in table if other.lower() not in PolicyFile.model_fields]:
                    raise source.error_at_key(
                        (), stray[0], f"this stands beside '{key}'; move all fields to one place"
                    )
                return cls(value, source, (key,))
        return cls(table, source)

    def __getitem__(self, name: str) -> Value:
        return self._values[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._values)

    def __len__(self) -> int:
        return len(self._values)

    def __repr__(self) -> str:
        return f"Profile(fields={list(self.names)})"


def items(value: Value) -> tuple[Scalar, ...]:
    return value if isinstance(value, tuple) else (value,)


def _is_blank(item: Scalar | None) -> bool:
    """pandas writes an empty cell as NaN."""
    return (
        not item.strip()
        if isinstance(item, str)
        else item is None or (isinstance(item, float) and math.isnan(item))
    )


def _tidy(item: Scalar) -> Scalar:
    """A spreadsheet's export may write a phone number or a ZIP code as 94110.0."""
    if isinstance(item, float) and item.is_integer() and item >= 1000:
        return int(item)
    return item.strip() if isinstance(item, str) else item
