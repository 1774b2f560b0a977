"""Follows who is being spoken of, word by word."""

from collections.abc import Collection, Sequence
from enum import Enum

from reticent.guard.fields.words import is_common, is_first_name


class Person(Enum):
    NOBODY = 0
    OWNER = 1
    SOMEONE = 2  # a "she" or "he" with no name before it: an agent may well mean its owner
    RELATIVE = 3
    OTHER = 4


def _all(person: Person, listed: str) -> dict[str, Person]:
    return dict.fromkeys(listed.split(), person)


_SPEAKERS = (
    _all(Person.OWNER, "i i'm im i've ive i'd i'll me my mine myself we we're we've we'll our")
    # German, French, Spanish, Italian, Portuguese and Dutch, for the multilingual encoder.
    | _all(Person.OWNER, "ich mein meine meinen meiner mich mir je j'ai mon ma mes moi yo mi mis tengo estoy")
    | _all(Person.OWNER, "io mio sono eu meu minha sou tenho ik mijn")
    | _all(Person.OTHER, "your you're you've they're they've their")
)
NOUNS = (
    _all(Person.OWNER, "user patient applicant")
    | _all(
        Person.RELATIVE,
        """mother mum mom father dad parent parents brother brothers sister sisters grandmother grandma gran
        granny nan grandfather grandpa grandad grandparents aunt aunts uncle uncles cousin relatives""",
    )
    | _all(
        Person.OTHER,
        """wife husband partner boyfriend girlfriend son daughter child children kid kids baby niece nephew
        friend friends neighbour neighbours neighbor neighbors colleague colleagues coworker boss manager
        landlord roommate flatmate guest guests attendee attendees customer customers students patients people
        someone somebody anyone anybody everyone character author speaker""",
    )
)
_PRONOUNS = frozenset({"he", "she", "his", "her", "he'd", "she'd", "he'll", "she'll"})
_VERBS = frozenset({"is", "was", "has", "had", "are", "have", "do", "does", "did", "can't", "will", "turned"})
_REPORTING = frozenset({"says", "said", "thinks", "confirmed"})
_TASTES = frozenset({"like", "love", "enjoy", "prefer", "eat", "go", "take"})
_ENDS = frozenset(".!?;\n")
_PAUSES = _ENDS | {","}
_ALSO_VERBS = ("Will", "May", "Hope", "Mark", "Bill")


def follow(words: Sequence[str], owner: Collection[str]) -> list[Person]:
    """Who was last spoken of in the sentence, before each word and after the last. `owner` is their names."""
    lower = [word.lower() for word in words]
    now, antecedent = Person.NOBODY, Person.SOMEONE
    persons = [now]
    for word, low, last, following in zip(words, lower, [".", *lower], [*lower[1:], ""], strict=False):
        base, before = low.removesuffix("'s"), now
        if word in _ENDS or low == "please":
            now = Person.NOBODY
        elif low in _SPEAKERS:
            now = _SPEAKERS[low]
        elif base in _PRONOUNS:
            now = antecedent
        elif (base in owner and word[0].isupper()) or (base == "client" and last == "my"):
            now = antecedent = Person.OWNER
        elif base in NOUNS:
            now = antecedent = NOUNS[base]
        elif low in ("you", "they") and (last in _VERBS or following in _VERBS | _TASTES):
            now = Person.OTHER
        elif word[0].isupper() and _is_subject(word, last, following):
            now = antecedent = Person.OTHER
        if following in _REPORTING and now is not Person.OWNER:  # "my GP says it's asthma"
            now = before
        persons.append(now)
    return persons


def spoken_of(persons: Sequence[Person], words: Sequence[str], at: int) -> Person:
    """Whom the word at `at` is said of. With nobody before it, its clause decides: "nuts make me ill"."""
    if persons[at] is not Person.NOBODY:
        return persons[at]
    last = min(at + 8, len(words))
    for index in range(at, last):
        if words[index] in _ENDS or (words[index] == "," and persons[index] is not Person.NOBODY):
            return persons[index]
    return persons[last]


def _is_subject(word: str, last: str, following: str) -> bool:
    """A name that is only greeted ("Hi Tom, no peanuts") is not who is spoken of."""
    name = word.removesuffix("'s")
    if name != word or following in _VERBS or following.endswith(("s", "ed", "n't")):
        return is_first_name(name) or not (name.endswith("day") or (last in _ENDS and is_common(name)))
    return last in _PAUSES and following.isalpha() and is_first_name(name) and name not in _ALSO_VERBS
