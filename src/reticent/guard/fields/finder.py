"""Joins the search for written values and the search by meaning."""

from collections.abc import Collection

from reticent.guard.draft import Draft, Match, Place
from reticent.guard.fields.claims import CERTAIN
from reticent.guard.fields.facts import facts_of, owner_names
from reticent.guard.fields.written import Search
from reticent.language.sentences import Reader
from reticent.policy import Profile

_WEAK = 0.3  # Below the strictest cut, only the best match is of any use.


class Fields:
    def __init__(self, profile: Profile, reader: Reader) -> None:
        self._facts = facts_of(profile)
        self._owner = owner_names(self._facts)

    def find(self, draft: Draft, restricted: Collection[str]) -> list[Match]:
        """Where the draft discloses a field that may not go. All other fields are allowed."""
        denied = [fact for fact in self._facts if fact.name in restricted]
        allowed = [fact for fact in self._facts if fact.name not in restricted]
        matches = []
        for index, part in enumerate(draft.parts if denied else ()):
            search = Search(part, allowed, self._owner)
            matches += [
                Match(fact.name, Place(index, *span), score, how, certain=score == CERTAIN)
                for sought in denied
                for fact, span, score, how in search.find(sought)
            ]
        strong = [match for match in matches if match.score >= _WEAK]
        return strong or sorted(matches, key=lambda match: match.score)[-1:]
