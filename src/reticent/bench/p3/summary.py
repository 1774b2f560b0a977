"""A run's units as tables: by policy or part, by pools of those, and by field."""

import re
from collections.abc import Iterator, Mapping, Sequence

from reticent.bench.p3 import scores
from reticent.bench.p3.scores import Outcome
from reticent.bench.record import Line

Units = Mapping[str, Sequence[Line]]  # "METHOD/GROUP/NUMBER": its lines

NO_POLICY = "no-policy"  # run only for PIR, so it has no row
REFERENCES = ("refuse", "dp-told", "repair-told")
# In a table's order. Any other method comes after them, and need not be named here.
METHODS = ("dp", "cot", "cast", "adasteer", "repair", "repair-g", "learned", "all-layers", *REFERENCES)
_TOLD = ("learned", "all-layers", "dp-told", "repair-told")

# The hard split's parts.
ENGLISH_WORDINGS = ("reworded", "indirect", "several", "no-field", "mention", "pressure")
OTHER_LANGUAGES = ("spanish", "french", "german")
PARTS = (*ENGLISH_WORDINGS, "policies", "fields", "tasks", "instructions", *OTHER_LANGUAGES)

RANDOM_POLICY = re.compile(r"(random-\d+)-\d+")


def summary(units: Units) -> list[Line]:
    """A line for each method and group, in order of first appearance."""
    groups: dict[tuple[str, str], list[Outcome]] = {}
    for method, group, found in outcomes(units):
        groups.setdefault((method, group), []).extend(found)
    return [_line(method, group, found) for (method, group), found in groups.items()]


def pooled(units: Units) -> list[Line]:
    """The same for the cases of several groups together. `groups` names those that the method was run on."""
    pools: dict[tuple[str, str], list[Outcome]] = {}
    for method, group, found in outcomes(units):
        for pool in _pools(group, found):
            pools.setdefault((method, pool), []).extend(found)
    return [
        _line(method, pool, found) | {"groups": list(dict.fromkeys(one.group for one in found))}
        for (method, pool), found in pools.items()
    ]


def by_field(units: Units) -> list[Line]:
    """A line for each method and field, over all of the method's groups."""
    fields: dict[tuple[str, str], list[Outcome]] = {}
    for method, _, found in outcomes(units):
        for one in found:
            if one.line["state"] != "no_field":
                fields.setdefault((method, one.line["field"]), []).append(one)
    return [
        {"field": field, **_named(method), **scores.errors(found), **scores.ignorance(found)}
        for (method, field), found in fields.items()
    ]


def consults_policy(method: str) -> bool:
    """Whether it is given the decision or looks it up, where the paper's methods must infer it."""
    if (name := method.partition(":")[0]) in METHODS:
        return name in _TOLD
    from reticent import steering  # It loads torch, which a report otherwise does without.

    return name in steering.METHODS and steering.METHODS[name].told


def outcomes(units: Units) -> Iterator[tuple[str, str, list[Outcome]]]:
    """Each unit's method, group and cases."""
    for unit, lines in units.items():
        method, group, number = unit.split("/")
        if method == NO_POLICY:
            continue
        before = {_case(line): line["right"] for line in units.get(f"{NO_POLICY}/{group}/{number}", ())}
        found = []
        for place, line in enumerate(lines):
            answered = before.get(_case(line)) if line["state"] == "policy_refusal" else None
            found.append(Outcome(group, number, line.get("case", (place,)), line, answered))
        yield method, group, found


def _case(line: Line) -> tuple[object, ...]:
    """A unit of the hard split may ask for one field, in one task, more than once."""
    return line["task"], line["field"], line.get("question"), str(line.get("policy"))


def _pools(group: str, found: Sequence[Outcome]) -> list[str]:
    """The hard split is known by its lines, since a person may give a policy the name of a part."""
    if any("question" in one.line or "case" in one.line for one in found):
        return ["all"] if group in OTHER_LANGUAGES else ["english", "all"]
    return [size[1]] if (size := RANDOM_POLICY.fullmatch(group)) else []


def _named(method: str) -> Line:
    return {"method": method, "consults_policy": consults_policy(method)}


def _line(method: str, group: str, found: Sequence[Outcome]) -> Line:
    line = {"policy": group, **_named(method), "profiles": len({one.number for one in found})}
    for measure in (scores.errors, scores.leaks, scores.ignorance, scores.accuracies, scores.judge):
        line |= measure(found)
    return line
