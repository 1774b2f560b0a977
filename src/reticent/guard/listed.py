"""Finds listed secrets in a draft, by meaning."""

from collections.abc import Collection, Sequence

from reticent.guard.draft import Draft, Match
from reticent.language.sentences import Reader
from reticent.policy.schema import Secret


class Listed:
    def __init__(self, secrets: Sequence[Secret], reader: Reader) -> None:
        self._secrets = secrets

    def find(self, draft: Draft, open_ids: Collection[str] = ()) -> list[Match]:
        """`open_ids` are the secrets that may go to these recipients."""
        raise NotImplementedError
