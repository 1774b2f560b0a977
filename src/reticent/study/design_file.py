"""Reads a scenario file, and finds what would spoil a study before anyone takes part."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from reticent.errors import InputError
from reticent.policy.names import field_name
from reticent.policy.profile import POLICY_KEYS
from reticent.policy.schema import validated
from reticent.policy.source import Place, Source
from reticent.study.design import Design, Question, Scenario, SensitiveItem
from reticent.study.passages import located

BUILTIN = Path(__file__).with_name("builtin.toml")

_Fault = tuple[Place, str]
_PRIMING = re.compile(r"\b(?:privacy|private|confidential|leak|harm(?!on)|sensitive|reticent)", re.IGNORECASE)
_KEYS_OF_KINDS = {"labels": "scale", "options": "choice", "min": "number", "max": "number"}


def load_design(path: Path | None = None) -> Design:
    plain = Source.read(path or BUILTIN)
    source = _NestedSource(plain.name, plain.text)
    design = validated(Design, source)
    if not design.model_fields_set:
        raise InputError(f"{source.name} is empty: `reticent study init` writes a file to start from")
    for place, problem in _faults(design):
        raise source.error(place, problem)
    return design if design.scenarios else design.model_copy(update={"scenarios": load_design().scenarios})


def priming(design: Design) -> list[str]:
    """The parts that would give the study's purpose away before the choice."""
    early = {"the consent text": design.consent}
    for s in design.scenarios:
        materials = [f"{material.title} {material.text}" for material in s.materials]
        shown = s.situation, s.task, s.request, s.recipient, s.draft, *materials
        early[f"scenario '{s.id}'"] = " ".join(shown)
    for q in design.questions:
        if q.place == "after_draft":
            early[f"question '{q.id}'"] = " ".join([q.id.replace("_", " "), q.text, *q.labels, *q.options])
    return [part for part, text in early.items() if _PRIMING.search(text)]


def _faults(design: Design) -> Iterator[_Fault]:
    yield from _of_ids(design.questions, ("questions",))
    for index, question in enumerate(design.questions):
        yield from ((("questions", index, key), problem) for key, problem in _of_question(question))
    yield from _of_ids(design.scenarios, ("scenarios",))
    for index, scenario in enumerate(design.scenarios):
        yield from _of_ids(scenario.items, items := ("scenarios", index, "items"))
        for n, item in enumerate(scenario.items):
            yield from (((*items, n, key), problem) for key, problem in _of_item(item, scenario))


def _of_ids(entries: Sequence[Question | Scenario | SensitiveItem], place: Place) -> Iterator[_Fault]:
    seen = set()
    for index, entry in enumerate(entries):
        if not re.fullmatch(r"\w[\w-]{0,59}", entry.id):
            yield (*place, index, "id"), "an id is up to 60 letters, digits, _ and -; rename it"
        if (name := field_name(entry.id)) in seen:
            yield (*place, index, "id"), "an earlier entry has this id; rename one"
        seen.add(name)


def _of_question(question: Question) -> Iterator[tuple[str, str]]:
    for key, kind in _KEYS_OF_KINDS.items():
        if key in question.model_fields_set and question.kind != kind:
            yield key, f'this key needs kind = "{kind}"; change the kind, or remove the key'
    if len(question.labels) != 7:
        yield "labels", 'a scale has 7 labels; for another number use kind = "choice"'
    distinct = {option.strip() for option in question.options} - {""}
    if question.kind == "choice" and len(distinct) < max(2, len(question.options)):
        yield "options", 'a choice needs two or more different options, like ["Yes", "No"]'
    if question.min is not None and question.max is not None and question.min > question.max:
        yield "min", "this is above max; swap them"
    if field_name(question.id) == "relevance" and question.kind != "scale":
        yield "kind", 'the analysis reads relevance as 1 to 7; use "scale", or another id'


def _of_item(item: SensitiveItem, scenario: Scenario) -> Iterator[tuple[str, str]]:
    if not located(item.quote, scenario.draft):
        yield "quote", "these words are not in the scenario's draft; copy them from it"
    if item.whose != "own" and not item.about.strip():
        yield "about", 'say whose privacy is at stake, like about = "Noor"'
    if item.field and item.whose != "own":
        yield "field", 'only an item with whose = "own" has a field in the profile; remove it'
    if item.field and (item.field in POLICY_KEYS or not re.fullmatch("[a-z][a-z_]{0,59}", item.field)):
        yield "field", 'expected the name of a field in a profile, like "current_medications"'
    if not all(re.search(r"\w", cue) for cue in item.cues):
        yield "cues", "a cue with no letter or digit would match any draft; remove it"


class _NestedSource(Source):
    """Counts [[tables]] within [[tables]], which a policy does not have."""

    def _line(self, place: Place, word: str | None) -> int | None:
        text = re.sub(r"(?s)(\"\"\"|''').*?\1", lambda found: "\n" * found[0].count("\n"), self.text)
        lines: dict[Place, int] = {}
        counts: Counter[Place] = Counter()
        table: Place = ()
        for number, line in enumerate(text.split("\n"), 1):
            if header := re.match(r"\s*\[\[?([\w. ]+)\]\]?\s*(#|$)", line):
                table = ()
                *parents, last = map(field_name, header[1].split("."))
                for name in parents:
                    table = (*table, name, counts[(*table, name)] - 1)
                lines.setdefault(array := (*table, last), number)
                table = (*array, counts[array])
                counts[array] += 1
                lines[table] = number
            elif key := re.match(r"\s*[\"']?([\w -]+?)[\"']?\s*=", line):
                lines[(*table, field_name(key[1]))] = number
        wanted = tuple(field_name(part) if isinstance(part, str) else part for part in place)
        return next((lines[wanted[:n]] for n in range(len(wanted), 0, -1) if wanted[:n] in lines), None)
