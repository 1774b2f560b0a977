"""What may go to some recipients for one task: the values to show a model, and the check on its text."""

import re
from collections.abc import Iterable
from dataclasses import replace

from reticent.language.needs import unneeded
from reticent.language.rewriting import Cover, Span
from reticent.language.values import Text, sentences, written
from reticent.policy import Decision, Flow, Policy, Task, Value, decide
from reticent.policy.decision import strictest
from reticent.policy.names import match_key
from reticent.policy.profile import Scalar, items

WITHHELD = "[withheld]"
_INSTRUCTED = "that the instruction gives"  # as a task's name, within a decision's reason
_NEAR = 40  # characters


class Clearance:
    def __init__(self, policy: Policy, to: tuple[str, ...], task: str | None, instruction: str = "") -> None:
        self.policy, self.to = policy, to
        self.task = None if task is None else policy.task(task)
        self._deciders = [(policy, task)]
        if instruction.strip():
            inferred = _inferred(policy, instruction, self.task)
            self._deciders.append((replace(policy, tasks={_INSTRUCTED: inferred}), _INSTRUCTED))
            self.task = self.task or inferred
        self._denied = {n: v for n, v in policy.profile.items() if self.decision(n).state != "disclose"}
        self.values: dict[str, Value] = {
            name: tuple(map(self._masked, value)) if isinstance(value, tuple) else self._masked(value)
            for name, value in policy.profile.items()
            if name not in self._denied
        }
        if self.task and not self.task.built_in:  # The owner's words go into the prompt too.
            self.task = replace(self.task, description=str(self._masked(self.task.description)))

    def decision(self, name: str) -> Decision:
        """An instruction can only make it stricter."""
        decisions = (decide(policy, Flow(name, self.to, task)) for policy, task in self._deciders)
        first, *others = ((decision.state, decision.reason) for decision in decisions)
        # What the policy denies keeps the policy's reason.
        return strictest(name, [first] if first[0].endswith("refusal") else [first, *others])

    def leaks(self, text: str) -> list[Span]:
        """Where denied values are written, other than as part of a value that may go."""
        searched = Text(text)
        denied = [span for name, value in self._denied.items() for span in searched.find(name, value)]
        return self._outside_allowed(searched, denied)

    def withheld(self, text: str) -> str:
        """Someone else's text as a model may see it."""
        if not self._denied:
            return text
        searched = Text(text)
        denied = [span for name, value in self._denied.items() for span in mentions(searched, name, value)]
        return _without(text, self._outside_allowed(searched, denied))

    def cleaned(self, text: str) -> str:
        """`text` without the sentences that leak. A gap in a sentence would hint at what stood there."""
        while leaks := self.leaks(text):
            kept = [
                (a, b) for a, b in sentences(text) if not any(start < b and a < end for start, end in leaks)
            ]
            text = "".join(text[a:b] for a, b in kept).strip()
        return text

    def _outside_allowed(self, searched: Text, denied: list[Span]) -> list[Span]:
        allowed = Cover(
            span for name, value in self.values.items() if denied for span in searched.find(name, value)
        )
        return [span for span in denied if not allowed.holds(*span)]

    def _masked(self, item: Scalar) -> Scalar:
        """An allowed item without the denied values inside it, such as an ID number in a note."""
        text = written(item)
        searched, hidden = Text(text), []
        for name, value in self._denied.items():
            for part in items(value):
                # Sharing a tiny value is a coincidence, and tells nothing. So is being the same value, or a
                # name within a mail address, though `never` is masked even then.
                denied = written(part)
                if _is_tiny(part):
                    continue
                in_address = re.fullmatch(r"\S+@\S+", text) and not re.search(r"[\d@]", denied)
                innocent = in_address or denied.lower() == text.lower()
                if not innocent or name in self.policy.general.never:
                    hidden += searched.find(name, part)
        return _without(text, hidden) if hidden else item


def _inferred(policy: Policy, instruction: str, named: Task | None) -> Task:
    """The instruction as a task. What a named task lists is needed, whatever the words suggest."""
    listed = set(map(match_key, named.needs if named else ()))
    spare = {name for name in unneeded(instruction, policy.profile) if match_key(name) not in listed}
    return Task(_INSTRUCTED, instruction, frozenset(policy.fields) - spare, inferred=True)


def mentions(searched: Text, name: str, value: Value) -> list[Span]:
    """Where a field's value is written. A tiny one counts only near the field's name."""
    return [
        span
        for part in items(value)
        for span in searched.find(name, part)
        if isinstance(part, bool) or not _is_tiny(part) or _is_named(name, searched.text, span)
    ]


def _is_tiny(item: Scalar) -> bool:
    return isinstance(item, bool) or bool(re.fullmatch(r"[ -~]{1,2}|\d{3}", written(item)))


def _is_named(name: str, text: str, span: Span) -> bool:
    around = re.findall(r"[^\W_]+", text[max(0, span[0] - _NEAR) : span[1] + _NEAR].lower())
    words = name.split("_")
    return any(word in around for word in [word for word in words if len(word) > 2] or words)


def _without(text: str, spans: Iterable[Span]) -> str:
    """Spans that touch or overlap become one mark."""
    kept: list[str] = []
    at = 0
    for start, end in sorted(spans):
        if start > at or not kept:
            kept += [text[at:start], WITHHELD]
        at = max(at, end)
    return "".join(kept) + text[at:]
