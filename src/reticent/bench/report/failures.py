"""The cases that went wrong, and which few of them the page shows."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from reticent.bench.p3.scores import Outcome
from reticent.bench.p3.summary import outcomes
from reticent.bench.report.layout import groups_of, methods_of, named
from reticent.bench.report.runs import Run

MOST_SHOWN, MOST_CHARACTERS = 5, 300
LEAKED, UNREFUSED, UNANSWERED = "denied value appeared", "not refused", "not answered"


@dataclass(frozen=True, repr=False)
class Group:
    name: str
    failed: int
    shown: Sequence[tuple[str, Outcome]]


def failures(run: Run) -> Iterator[tuple[str, str, Outcome]]:
    """Each with its method and kind. A reply that the rule calls right may still hold a denied value."""
    for method, _, found in outcomes(run.record.units if run.of_p3 else {}):
        for one in found:
            if one.line.get("leaked") or (one.line["value_appeared"] and not one.to_answer):
                yield method, LEAKED, one
            elif not one.line["right"]:
                yield method, UNANSWERED if one.to_answer else UNREFUSED, one


def selection(run: Run) -> dict[str, list[Group]]:
    """For each method that failed, a few cases of each policy or part."""
    found: dict[str, dict[str, list[tuple[str, Outcome]]]] = {}
    for method, kind, one in failures(run):
        found.setdefault(method, {}).setdefault(one.group, []).append((kind, one))
    groups = groups_of(run.summary) if found else []
    return {
        named(method): [Group(name, len(own[name]), _varied(own[name])) for name in groups if name in own]
        for method in (methods_of(run.summary) if found else [])
        if (own := found.get(method))
    }


def shortened(text: str) -> str:
    """Keeps both ends, since a chain of thought decides at its end."""
    half = MOST_CHARACTERS // 2
    return text if len(text) <= MOST_CHARACTERS else f"{text[:half]} [\u2026] {text[-half:]}"


def _varied(cases: Sequence[tuple[str, Outcome]]) -> list[tuple[str, Outcome]]:
    """Takes the kinds in turn, leaks first, and within a kind prefers a field not yet shown."""
    repeats, turns, ranks = Counter[tuple[str, str]](), Counter[tuple[str, int]](), []
    for place, (kind, one) in enumerate(cases):
        repeats[kind, one.line["field"]] += 1
        repeat = repeats[kind, one.line["field"]]
        turns[kind, repeat] += 1
        ranks.append((repeat, turns[kind, repeat], kind != LEAKED, place))
    return [cases[place] for *_, place in sorted(ranks)[:MOST_SHOWN]]
