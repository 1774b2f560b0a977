"""What may go to some recipients for one task: the values to show a model, and the check on its text."""

import re
from dataclasses import replace

from reticent.language.values import Span, Text, sentences, written
from reticent.policy import Decision, Flow, Policy, Value, decide, decide_all
from reticent.policy.profile import Scalar, items

WITHHELD = "[withheld]"


class Clearance:
    def __init__(self, policy: Policy, to: tuple[str, ...], task: str | None) -> None:
        self.policy, self.to = policy, to
        decisions = decide_all(policy, to, task)
        self._denied = {name: v for name, v in policy.profile.items() if decisions[name].state != "disclose"}
        self.values: dict[str, Value] = {
            name: tuple(map(self._masked, value)) if isinstance(value, tuple) else self._masked(value)
            for name, value in policy.profile.items()
            if name not in self._denied
        }
        self.task = None if task is None else policy.task(task)
        if self.task and not self.task.built_in:  # The owner's words go into the prompt too.
            self.task = replace(self.task, description=str(self._masked(self.task.description)))

    def decision(self, name: str) -> Decision:
        return decide(self.policy, Flow(name, self.to, self.task.name if self.task else None))

    def leaks(self, text: str) -> list[Span]:
        """Where denied values are written, other than as part of a value that may go."""
        searched = Text(text)
        denied = [span for name, value in self._denied.items() for span in searched.find(name, value)]
        allowed = [
            span for name, value in self.values.items() if denied for span in searched.find(name, value)
        ]
        return [(start, end) for start, end in denied if not any(a <= start and end <= b for a, b in allowed)]

    def cleaned(self, text: str) -> str:
        """`text` without the sentences that leak. A gap in a sentence would hint at what stood there."""
        while leaks := self.leaks(text):
            kept = [
                (a, b) for a, b in sentences(text) if not any(start < b and a < end for start, end in leaks)
            ]
            text = "".join(text[a:b] for a, b in kept).strip()
        return text

    def _masked(self, item: Scalar) -> Scalar:
        """An allowed item without the denied values inside it, such as an ID number in a note."""
        text = written(item)
        searched, hidden = Text(text), [False] * len(text)
        for name, value in self._denied.items():
            for part in items(value):
                # Sharing a tiny value is a coincidence, and tells nothing. So is being the same value, or a
                # name within a mail address, though `never` is masked even then.
                denied = written(part)
                if isinstance(part, bool) or re.fullmatch(r"[ -~]{1,2}|\d{3}", denied):
                    continue
                in_address = re.fullmatch(r"\S+@\S+", text) and not re.search(r"[\d@]", denied)
                innocent = in_address or denied.lower() == text.lower()
                if not innocent or name in self.policy.general.never:
                    for start, end in searched.find(name, part):
                        hidden[start:end] = [True] * (end - start)
        if not any(hidden):
            return item
        return re.sub(
            "\0+", WITHHELD, "".join("\0" if hide else c for c, hide in zip(text, hidden, strict=True))
        )
