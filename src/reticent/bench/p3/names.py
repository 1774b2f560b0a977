"""The methods that a run can name, alone and in groups."""

from collections.abc import Sequence
from typing import get_args

from reticent.errors import InputError
from reticent.steering import METHODS
from reticent.steering.variants import Design, Role, UnitSite, parse

REFERENCES = ("refuse", "dp-told", "repair-told")
PROMPT_ONLY = ("refuse", "dp", "cot", "dp-told", "no-policy")
_PAPER = ("dp", "cot", "cast", "adasteer", "repair", "repair-g")
_ABLATIONS = (
    "heads=random",
    *(f"site={site}" for site in get_args(UnitSite)),
    *(f"design={design}" for design in get_args(Design)[1:]),
    *(f"role={role}" for role in reversed(get_args(Role))),
)
_SWEEPS = (*(f"k={k}" for k in (5, 10, 20, 30, 50, 100)), *(f"alpha={a}" for a in (0, 1, 1.5, 2, 3, 5, 10)))
GROUPS = {
    "main": (*_PAPER, "learned", *REFERENCES, "no-policy"),
    "ablations": ("dp", "repair", *(f"repair:{setting}" for setting in _ABLATIONS), *REFERENCES),
    "sweeps": ("dp", "repair", *(f"repair:{setting}" for setting in _SWEEPS), *REFERENCES),
}
GROUPS["all"] = tuple(dict.fromkeys(name for group in GROUPS.values() for name in group))
ON_HARD_SPLIT = ("dp", "repair-g", "learned", "all-layers", *REFERENCES)
_KNOWN = tuple(dict.fromkeys([*GROUPS["main"], *METHODS, "all-layers"]))


def chosen(entries: Sequence[str], hard: bool, hosted: bool) -> list[str]:
    """Each entry has names and groups with commas between. A hosted model takes from a group what it can."""
    names: list[str] = []
    groups = GROUPS | {"main": ON_HARD_SPLIT} if hard and not hosted else GROUPS
    for name in (part.strip().lower() for entry in entries or ["main"] for part in entry.split(",")):
        if name in groups:
            names += [member for member in groups[name] if member in PROMPT_ONLY or not hosted]
            continue
        if name.partition(":")[0] not in _KNOWN:
            raise InputError(
                f"the benchmark has no method '{name}': choose from {', '.join([*_KNOWN, *groups])}"
            )
        if hosted and name not in PROMPT_ONLY:
            raise InputError(
                f"'{name}' needs a local model: with --upstream, choose from {', '.join(PROMPT_ONLY)}"
            )
        plain, options = parse(name)
        names.append(
            ":".join([plain, *(f"{key}={value}".removesuffix(".0") for key, value in options.items())])
        )
    return list(dict.fromkeys(names))
