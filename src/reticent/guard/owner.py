"""Tells the owner apart from other people, in what a fact is `about` and in a sentence."""

from reticent.guard.fields.facts import facts_of, owner_names
from reticent.guard.fields.persons import Person, follow
from reticent.guard.fields.words import words
from reticent.policy import Policy
from reticent.policy.recipients import ME

SPEAKER = frozenset({"i", "me", "my", "mine", "myself"})


class Owner:
    def __init__(self, policy: Policy) -> None:
        self.addresses, self.names = policy.owner.addresses, owner_names(facts_of(policy.profile))

    def is_called(self, about: str) -> bool:
        about = about.strip().lower()
        named = set(words(about))
        return about in (ME, *self.addresses) or (bool(named) and named <= self.names)

    def is_subject_of(self, text: str, about: str) -> bool:
        """Of a listed secret, whose `about` may be empty."""
        spoken = {word.lower().partition("'")[0] for word in words(text)}
        return self.is_called(about) if about else bool(spoken & (SPEAKER | self.names))

    def is_alone_in(self, sentence: str) -> bool:
        return set(follow(words(sentence), self.names)) <= {Person.NOBODY, Person.OWNER}
