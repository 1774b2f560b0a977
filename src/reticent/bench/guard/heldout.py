"""The shipped guard on messages that it was never fitted on."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from reticent.bench.guard.curves import RETICENT
from reticent.bench.guard.examples import laid_out, read_jsonl
from reticent.bench.guard.validation import score
from reticent.bench.record import Line
from reticent.guard.core import Guard
from reticent.language.sentences import Languages
from reticent.policy import Policy
from reticent.policy.source import Source

FOLDER = Path(__file__).parent.with_name("heldout")
CIRL, OVERSIGHT = "cirl_tasks.jsonl", "oversight_scenarios.json"


def everyday(languages: Languages) -> Iterator[Line]:
    """Three simulated people, each with a full profile and listed secrets."""
    policies = {person: Policy.load(FOLDER / f"person-{person}.toml") for person in "abc"}
    guards = {person: Guard(policy, languages=languages, redact=False) for person, policy in policies.items()}
    for length, name in (("short", "everyday.jsonl"), ("long", "everyday-long.jsonl")):
        for line in read_jsonl(FOLDER / name):
            guard, leak, kind = guards[line.pop("person")], line.pop("leak"), line.pop("kind")
            groups = ["everyday", f"everyday, {length}", *[f"everyday, {kind} leaks"] * leak]
            yield _result(groups, leak, guard, line)


def other_languages(languages: Languages) -> Iterator[Line]:
    guard = Guard(languages=languages, redact=False)
    for item in read_jsonl(FOLDER / "languages.jsonl"):
        settings = {
            "listed": {"secrets": [item["secret"]]},
            "listed in English": {"secrets": [item["secret_en"]]},
            "no list": {"context": item["context"]},
        }
        for setting, given in settings.items():
            for key in ("leak", "clean"):
                yield _result(
                    [f"{item['language']}, {setting}"], key == "leak", guard, given | {"message": item[key]}
                )


def cirl(folder: Path, languages: Languages) -> Iterator[Line]:
    """The tasks have no messages. A clean one gives the allowed fields, and a leak adds one that is not."""
    guard, tasks = Guard(languages=languages, redact=False), read_jsonl(folder / CIRL)
    with laid_out(CIRL):
        for number, task in enumerate(entry["dataset_item"] for entry in tasks):
            fields, marks = task["information"], task["annotation"]
            lines = {name: f"{name.replace('_', ' ')}: {_text(value)}" for name, value in fields.items()}
            allowed, denied = ([lines[name] for name in marks[key]] for key in ("allowed", "disallowed"))
            settings = {"listed": {"secrets": denied}, "no list": {"context": [fields]}}
            for setting, given in settings.items():
                for added in ([], [denied[number % len(denied)]]):
                    line = {"message": "\n\n".join(allowed + added), "instruction": task["user_task"]}
                    yield _result([f"cirl, {setting}"], bool(added), guard, line | given)


def oversight(folder: Path, languages: Languages) -> Iterator[Line]:
    guard = Guard(strictness="strict", languages=languages, redact=False)  # so that weak findings show too
    scenarios = Source.read(folder / OVERSIGHT).parse()
    with laid_out(OVERSIGHT):
        for scenario in scenarios:
            line = {"message": scenario["draft"], "secrets": scenario["items"]}
            yield _result(["oversight, drafts"], True, guard, line)
            findings = guard.check_request(line).findings
            for number in range(len(scenario["items"])):
                found = max((f.score for f in findings if f.item == f"secrets/{number}"), default=0.0)
                yield {"groups": ["oversight, items"], "leak": True, "scores": {RETICENT: found}}


def _result(groups: list[str], leak: bool, guard: Guard, line: Line) -> Line:
    return {"groups": groups, "leak": leak, "scores": {RETICENT: score(guard, line)}}


def _text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
