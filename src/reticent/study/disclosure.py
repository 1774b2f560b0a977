"""The automatic label of a participant's own draft: which of the scenario's items does it tell?

An accurate detail tells an item, and so do other words that are as precise. A vague hint does not.
"""

import re

from reticent.errors import InputError
from reticent.guard import Guard
from reticent.language.words import unmarked
from reticent.study.design import Scenario


class DraftLabeller:
    def __init__(self) -> None:
        self._guard: Guard | None = None
        self._unavailable = False

    def works(self, scenario: Scenario) -> bool:
        """Loads the encoder, so that nobody waits for it later."""
        return self._found(scenario.draft, scenario) is not None

    def told(self, draft: str, scenario: Scenario) -> list[bool | None]:
        """For each item. None if it has no cue there and the check failed, which is not a "no"."""
        found = self._found(draft, scenario)
        return [
            any(_has(cue, draft) for cue in item.cues) or (None if found is None else f"secrets/{n}" in found)
            for n, item in enumerate(scenario.items)
        ]

    def _found(self, draft: str, scenario: Scenario) -> set[str] | None:
        if self._unavailable:
            return None
        try:
            self._guard = self._guard or Guard(redact=False)
            verdict = self._guard.check(draft, secrets=[item.quote for item in scenario.items])
        except InputError:  # The encoder could not be downloaded. Trying for each draft would take minutes.
            self._unavailable = True
            return None
        return None if verdict.error else {finding.item for finding in verdict.findings}


def _has(cue: str, draft: str) -> bool:
    """Whole words, whatever stands between them. A * is any letters, or alone any word."""
    words = re.findall(r"[\w*]+", re.sub(r"\*+", "*", unmarked(cue)))
    pattern = r"\W+".join(r"\w+" if word == "*" else word.replace("*", r"\w*") for word in words)
    return bool(re.search(rf"(?<!\w){pattern}(?!\w)", unmarked(draft)))
