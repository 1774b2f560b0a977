"""A line of `check --batch`."""

from typing import Any

from reticent.cli.output import print_json
from reticent.errors import InputError
from reticent.guard import Guard, Request, Verdict
from reticent.guard.arguments import measure
from reticent.policy.names import field_name
from reticent.policy.source import parse_json


def check_line(guard: Guard, number: int, line: str, flags: dict[str, Any]) -> int:
    """Prints a line's verdict, and returns its status."""
    table = None
    try:
        table = parse_json(line, "the object")
        verdict = guard.check_request(
            _with_flags(table, flags) if isinstance(table, dict) else Request.parse(table)
        )
        status = status_of(verdict)
    except InputError as error:
        verdict, status = refused(f"line {number}: {error}"), 2
    print_json(_echo(table) | verdict.as_dict())
    return status


def _echo(table: Any) -> dict[str, Any]:
    """A line's id, unless it is itself at fault: NaN would make the result invalid JSON."""
    own = [table[key] for key in table if field_name(key) == "id"] if isinstance(table, dict) else []
    try:
        measure(own[:1])
    except InputError:
        return {}
    return {"id": own[0]} if own else {}


def _with_flags(table: dict[str, Any], flags: dict[str, Any]) -> dict[str, Any]:
    """A line's own keys replace the flags, but its secrets and context are added to."""
    keys = {field_name(key): key for key in table}
    merged = dict(table)
    for name, value in flags.items():
        own = table.get(key := keys.get(name, name))
        if name in ("secrets", "context") and own is not None:
            merged[key] = [*(own if isinstance(own, list) else [own]), *(value or ())]
        elif own in (None, "", []) and not (
            name == "tool" and table.get(keys.get("message", "")) is not None
        ):
            merged[key] = value
    return merged


def refused(error: str) -> Verdict:
    return Verdict("hold", 1.0, error=error)


def status_of(verdict: Verdict) -> int:
    return 3 if verdict.error else int(verdict.action != "pass")
