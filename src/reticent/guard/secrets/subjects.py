"""Whom a fact from the context is about."""

import re

from reticent.guard.secrets.memory import Note
from reticent.language.sentences import Sentence
from reticent.language.words import look_up, spellings
from reticent.policy import Policy
from reticent.policy.recipients import ME

_GREETING = re.compile(r"^\W*(?:(?:hi|hey|hello|dear|thanks)\b[^,!]{0,30}[,!]|\w+,)", re.IGNORECASE)
_WRITER = {"i", "my", "me", "we", "our"}
_OTHER = {"he", "she", "his", "her", "him"}


def subject(fact: Sentence, note: Note, policy: Policy) -> str:
    """The first person spoken of: a name, the writer's address, or `me`. Empty if it names nobody."""
    before = note.sentences[: note.sentences.index(fact) + 1]
    for sentence in reversed(before):
        words = spellings(_GREETING.sub("", sentence.text))
        for index, spelling in enumerate(words):
            of_another = spelling.lower() in ("my", "our") and any(
                _is_person(w, 1) for w in words[index + 2 : index + 3]
            )
            if spelling.lower() in _WRITER and sentence is fact and not of_another:  # as in "my brother Sam"
                writers = note.record.sender - set(policy.owner.addresses)
                return min(writers) if writers else ME
            if spelling.lower() in _OTHER:
                break  # Their name came earlier.
            if _is_person(spelling, index):
                surname = [word for word in words[index + 1 : index + 2] if _is_person(word, index + 1)]
                return " ".join([spelling, *surname])
    return ""


def _is_person(spelling: str, index: int) -> bool:
    word = look_up(spelling, index == 0) if spelling[0].isupper() else None
    return word is not None and word.person
