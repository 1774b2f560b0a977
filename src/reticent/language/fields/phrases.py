"""Joins each clause to the list items that follow it."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field

from reticent.language.fields.clauses import Clause
from reticent.language.fields.roles import Role


@dataclass
class Phrase:
    """A clause, and the list items that follow it."""

    role: Role
    head: Clause
    items: list[Clause] = field(default_factory=list)

    @property
    def text(self) -> str:
        return self.head.text


def group(pieces: Sequence[Clause], role_of: Callable[[Clause], Role]) -> list[Phrase]:
    phrases: list[Phrase] = []
    for clause in pieces:
        role = role_of(clause)
        if role is Role.ITEM and clause.continues:
            phrases[-1].items.append(clause)
            continue
        if role is Role.ASIDE and clause.conjoined and clause.continues:
            before = phrases[-1]
            if before.role is Role.ITEM and not before.items and "your" not in before.text:
                before.role = Role.ASIDE  # Half of a subject: "my wife and i are retired".
        phrases.append(Phrase(role, clause))
    return [part for phrase in phrases for part in _detach_request(phrase)]


def _detach_request(phrase: Phrase) -> Iterator[Phrase]:
    """Items after an aside are part of it ("i lost my phone and wallet") unless they read as a request."""
    if phrase.role is Role.ASIDE and phrase.items:
        last = phrase.items[-1]
        brief = len(phrase.text.split()) < 3 or phrase.text.startswith(("for ", "to ", "before ", "as "))
        urged = brief or last.queried or last.text.endswith("please")
        for at, item in enumerate(phrase.items):
            if (urged and not item.conjoined) or item.text.startswith(("just ", "only ", "so just ")):
                yield Phrase(Role.ASIDE, phrase.head, phrase.items[:at])
                yield Phrase(Role.ITEM, item, phrase.items[at + 1 :])
                return
    yield phrase
