"""Finds sensitive facts from the context in a draft."""

from collections.abc import Sequence

from reticent.guard.context import Source
from reticent.guard.draft import Draft, Match
from reticent.language.sentences import Reader
from reticent.policy import Policy


class Unlisted:
    def __init__(self, policy: Policy, reader: Reader) -> None:
        self._policy = policy

    def find(
        self, draft: Draft, sources: Sequence[Source], to: Sequence[str], instruction: str, cleared: Sequence[str] = ()
    ) -> list[Match]:
        """`to` are parsed addresses, without the owner's; "" is anyone.

        `cleared` are facts that the policy lets these recipients have.
        """
        raise NotImplementedError
