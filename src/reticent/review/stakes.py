"""Whether something is the owner's alone. In doubt it is not, since only then may a rating loosen it."""

from collections.abc import Collection
from itertools import pairwise

from reticent.guard.context import Record
from reticent.guard.fields.persons import NOUNS, Person
from reticent.guard.fields.words import is_common, is_first_name, words
from reticent.guard.owner import SPEAKER, Owner
from reticent.language.fields.kinds import kinds_by_name, stems
from reticent.language.values import written
from reticent.policy import Policy
from reticent.policy.recipients import ME

_PEOPLE = {noun for noun, person in NOUNS.items() if person is not Person.OWNER} | set(
    """spouse fiance fiancee ex sibling siblings relative family kin emergency maiden dependent dependents
    dependant dependants beneficiary guardian sons daughters grandchild grandchildren grandson granddaughter
    stepson stepdaughter twin cousins coworkers clients employee employees staff tenant nanny referee
    man woman men women boy girl guy lady lover mistress housemate teammate classmate newborn infant toddler
    teenager lodger carer hubby twins wives stepfather stepmother godfather godmother heir witness victim
    he she his her him hers they them their""".split()  # noqa: SIM905
)
# In a field's name these are the owner's own role, as in patient_id. In a sentence they are somebody else.
_ROLES = {"patient", "client", "customer", "employee", "guest", "tenant", "student", "candidate"}
_COLLECTIVES = {"we", "us", "our", "ours", "company", "employer", "firm", "team", "business"}
_NUMBERS = {"id", "number", "no", "code", "reference"}
_TOLD_OF = {"is", "was", "has", "had", "and"}


class Stakes:
    def __init__(self, policy: Policy) -> None:
        self._policy, self._owner = policy, Owner(policy)
        self._names = self._owner.names

    def own_field(self, name: str) -> bool:
        """Not spouse_phone, daves_address, or a note that tells of someone."""
        parts = name.split("_")
        others = _PEOPLE - _ROLES if parts[-1] in _NUMBERS else _PEOPLE | _ROLES
        for part in {*parts, *(word.removesuffix("s") for word in parts)} - self._names:
            if part in others or is_first_name(part.title()):
                return False
        if not all(map(_is_known, set(parts) - self._names)):  # It may be a name or a nickname.
            return False
        value = words(written(self._policy.profile.get(name, "")))
        # A name alone may be a street's or a pet's.
        return name.endswith("pronouns") or not any(
            _base(word) in _PEOPLE or (self._is_name(word) and ("'" in word or following in _TOLD_OF))
            for word, following in pairwise([*value, ""])
        )

    def own_secret(self, text: str, about: str) -> bool:
        return self._owner.is_subject_of(text, about) and not self._tells_of_others(text)

    def own_fact(self, fact: str, about: str, told: Collection[str], sources: Collection[Record]) -> bool:
        """A fact from the context, and the sentences that tell it. Anyone's mail may say "I"."""
        mine = set(self._policy.owner.addresses)
        if about == ME and not (sources and all(r.sender and r.sender <= mine for r in sources)):
            return False
        return self._owner.is_called(about) and not any(map(self._tells_of_others, [fact, *told]))

    def speaker(self, fact: str, source: Record) -> str:
        """Who "I" is in a fact that has the word, if that is known."""
        if not source.sender or SPEAKER.isdisjoint(map(_base, words(fact))):
            return ""
        return min(source.sender.difference(self._policy.owner.addresses), default=ME)

    def _tells_of_others(self, text: str) -> bool:
        return any(_base(w) in _PEOPLE | _ROLES | _COLLECTIVES or self._is_name(w) for w in words(text))

    def _is_name(self, word: str) -> bool:
        base = _base(word)
        if base in self._names | SPEAKER or not word[0].isupper():
            return False
        return "'" in word or is_first_name(base.title()) or not is_common(base)


def _is_known(part: str) -> bool:
    word = part.rstrip("0123456789")
    return not word or is_common(word) or any(stems(word) & name for name in kinds_by_name())


def _base(word: str) -> str:
    return word.lower().partition("'")[0]
