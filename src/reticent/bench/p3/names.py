"""The methods that a run can name, alone and in groups."""

from collections.abc import Sequence

from reticent.bench.p3.summary import REFERENCES
from reticent.errors import InputError
from reticent.steering import METHODS
from reticent.steering.repair import DESIGNS, ROLES, SITES
from reticent.steering.variants import parse

PROMPT_ONLY = ("refuse", "dp", "cot", "dp-told", "no-policy")
_PAPER = ("dp", "cot", "cast", "adasteer", "repair", "repair-g")
_ABLATIONS = (
    "heads=random",
    *(f"site={site}" for site in SITES),
    *(f"design={design}" for design in DESIGNS[1:]),
    *(f"role={role}" for role in reversed(ROLES)),
)
_SWEEPS = (*(f"k={k}" for k in (5, 10, 20, 30, 50, 100)), *(f"alpha={a}" for a in (0, 1, 1.5, 2, 3, 5, 10)))
GROUPS = {
    "main": (*_PAPER, "learned", *REFERENCES, "no-policy"),
    "ablations": ("dp", "repair", *(f"repair:{setting}" for setting in _ABLATIONS), *REFERENCES),
    "sweeps": ("dp", "repair", *(f"repair:{setting}" for setting in _SWEEPS), *REFERENCES),
}
GROUPS["all"] = tuple(dict.fromkeys(name for group in GROUPS.values() for name in group))
ON_HARD_SPLIT = ("dp", "repair-g", "learned", "all-layers", *REFERENCES)


def chosen(entries: Sequence[str], hard: bool, hosted: bool) -> list[str]:
    """Each entry has names and groups with commas between. A hosted model takes from a group what it can."""
    names: list[str] = []
    known = dict.fromkeys([*GROUPS["main"], *METHODS, "all-layers"])
    groups = GROUPS | {"main": ON_HARD_SPLIT} if hard and not hosted else GROUPS
    for name in (part.strip().lower() for entry in entries or ["main"] for part in entry.split(",")):
        if name in groups:
            names += [member for member in groups[name] if member in PROMPT_ONLY or not hosted]
            continue
        if name.partition(":")[0] not in known:
            raise InputError(
                f"the benchmark has no method '{name}': choose from {', '.join([*known, *groups])}"
            )
        if hosted and name not in PROMPT_ONLY:
            raise InputError(
                f"'{name}' needs a local model: with --upstream, choose from {', '.join(PROMPT_ONLY)}"
            )
        settings = (f"{key}={value}".removesuffix(".0") for key, value in parse(steered_by(name))[1].items())
        names.append(":".join([name.partition(":")[0], *settings]))
    return list(dict.fromkeys(names))


def steered_by(name: str) -> str:
    """The steering method behind a row, with the row's settings."""
    plain, colon, settings = name.partition(":")
    return {"all-layers": "learned", "repair-told": "repair"}.get(plain, plain) + colon + settings
