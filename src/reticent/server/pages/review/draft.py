"""A message or a call's arguments, to read with its findings highlighted, and to edit in a form."""

import json
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

from reticent.errors import InputError
from reticent.guard.arguments import pointer, walk, written
from reticent.policy.source import parse_json
from reticent.review.concerns import Concern
from reticent.review.hold import Sending

_MAX_BOXES = 50
_AROUND = 200  # characters of a reading on each side of the fact

Mark = tuple[int, int, int]  # start, end, and the concern's number


@dataclass(frozen=True, repr=False)
class Run:
    """`ending` are the numbers of the concerns whose highlight ends here."""

    text: str
    marked: bool = False
    ending: tuple[int, ...] = ()


@dataclass(frozen=True, repr=False)
class Line:
    """One value. A plain message has no label."""

    label: list[Run]
    value: list[Run]


@dataclass(frozen=True, repr=False)
class Box:
    name: str
    label: str
    text: str
    is_json: bool


def lines(content: Any, concerns: Sequence[Concern] = ()) -> list[Line]:
    marks: dict[tuple[str, bool], list[Mark]] = defaultdict(list)
    for number, concern in enumerate(concerns, 1):
        for finding in concern.findings:
            marks[finding.path or "", finding.in_key].append((finding.start, finding.end, number))
    found = []
    for path, value in walk(content):
        in_key, in_value = (marks.get((pointer(path), key), []) for key in (True, False))
        is_branch = isinstance(value, dict | list | tuple) and bool(value)
        if is_branch and not in_key:
            continue
        steps = [step if isinstance(step, str) else str(step + 1) for step in path]
        label = [Run(f"{step} \u203a ") for step in steps[:-1]] + _runs(steps[-1], in_key) if steps else []
        found.append(Line(label, [] if is_branch else _runs(written(value), in_value)))
    return found


def source(concern: Concern) -> list[Run]:
    """The fact, in what stood around it where the agent read it."""
    fact = concern.disclosure.what
    text = " ".join(read.text.split()) if (read := concern.source or concern.reading) else ""
    if (start := text.find(fact)) < 0:
        return [Run(fact, True)]
    before, after = text[:start], text[start + len(fact) :]
    return [
        Run("\u2026" * (len(before) > _AROUND) + before[-_AROUND:]),
        Run(fact, True),
        Run(after[:_AROUND] + "\u2026" * (len(after) > _AROUND)),
    ]


def boxes(sending: Sending) -> list[Box]:
    """One for each argument, or one for the whole."""
    content = sending.content
    if sending.tool is None:
        return [Box("text", "Message", _as_typed(content), False)]
    if not (isinstance(content, dict) and 0 < len(content) <= _MAX_BOXES):
        return [Box("text", "Arguments", _as_json(content), True)]
    return [
        Box(f"text/{n}", key, _as_typed(v) if isinstance(v, str) else _as_json(v), not isinstance(v, str))
        for n, (key, v) in enumerate(content.items())
    ]


def is_changed(shown: Sequence[Box], form: Mapping[str, str]) -> bool:
    return any(form.get(box.name, box.text) != box.text for box in shown)


def edited(sending: Sending, form: Mapping[str, str]) -> Any:
    """What is left as it was shown stays as it was, to the byte. An emptied argument is left out."""

    def value(box: Box, old: Any) -> Any:
        if (typed := form.get(box.name, box.text)) == box.text:
            return old
        return parse_json(typed, "the edit") if box.is_json else typed

    content, shown = sending.content, boxes(sending)
    if shown[0].name == "text":
        return value(shown[0], content)
    kept = [box for box in shown if form.get(box.name, box.text).strip() or not box.text.strip()]
    if not kept:
        raise InputError("the edit is empty: to send nothing, reject it")
    return {box.label: value(box, content[box.label]) for box in kept}


def _runs(text: str, marks: Sequence[Mark]) -> list[Run]:
    cuts = sorted({0, len(text), *(min(cut, len(text)) for mark in marks for cut in mark[:2])})
    return [
        Run(
            text[start:end],
            any(a <= start and end <= b for a, b, _ in marks),
            tuple(sorted({number for _, b, number in marks if b == end})),
        )
        for start, end in pairwise(cuts)
    ]


def _as_typed(text: str) -> str:
    """As a browser would send it back."""
    return re.sub("[\0\ud800-\udfff]", "\ufffd", re.sub("\r\n?", "\n", text))


def _as_json(value: Any) -> str:
    return _as_typed(json.dumps(value, indent=2, ensure_ascii=False))
