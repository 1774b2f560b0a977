"""What an instruction says outright to give, and to keep back."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from functools import cache

from reticent.language.fields.kinds import (
    HOLDERS,
    Kind,
    content_words,
    kind_named,
    kinds_by_name,
    known_kinds,
    stems,
)
from reticent.language.sentences import split

_GIVE = (
    r"(?:tell|say|mention|share?|give?|include?|send(?! me)|reveal|disclose?|provide?|pass|hand|warn|inform"
    r"|(?:use?|explain|list|put|add)(?=(?:ing)? my\b)|(?:bring|bringing) up"
    r"|(?:let|letting) (?:\S+ ){1,3}(?:know|have|see))(?:ing)?\b"
)
_NOT = r"(?:(?:do|does|must|should)(?:n.?| no)t|never|rather (?:you |they )?(?:didn.?t|did not|not))"
_NOT_NEGATED = r"(?<!n.t )(?<!not )(?<!dont )(?<!never )"
_CLAUSE = (
    r".*?(?=;|, but\b| but (?!my\b)| because | and (?:just|only|then|tell|give|ask|book|get)\b"
    r"|, (?:and )?(?:just|only|then|please|do|tell|give|ask|book|get|order|find|i|they|it)\b|$)"
)
# A bare "don't" or "avoid" is not enough: "avoid anything I'm allergic to" needs the allergies.
_FORBIDS = re.compile(
    rf"\b(?:(?:{_NOT}|without|avoid|no need to|not to) (?:ever )?{_GIVE}|(?:they|he|she) {_NOT} need\b"
    rf"|{_NOT} want (?:\S+ ){{1,3}}(?:to (?:know|have|see)|knowing)\b|no mention of\b"
    r"|(?:say|mention|share|them|but) nothing\b|(?:(?:but|and|just|(?<=, )) ?(?:not|never)|except)(?= my\b)"
    rf"|{_NOT_NEGATED}(?:omit|withhold|hide|leave (?:out|off))\b){_CLAUSE}"
    rf"|\b{_NOT_NEGATED}(?:keep|leave) (?:(?!(?:in|with|when|for|at|if) )[^\s;]+ ){{1,10}}?"
    r"(?:out\b|private|secret|confidential|to yourself)"
    r"|\bmy (?:[^\s;,]+ ){1,6}?(?:is|are|stays?) (?:private|confidential|off.limits|none of)",
    re.IGNORECASE,
)
_EXCEPTION = re.compile(r" (?:except|but|other than|apart from|besides|beyond)\b", re.IGNORECASE)
_CONDITION = re.compile(r"\bunless\b", re.IGNORECASE)
_GIVES = re.compile(rf"\b{_GIVE}.*?(?<! to) ((?:my|our|i|how)\b.*)", re.IGNORECASE)
_ONLY = re.compile(
    rf"\b(?:(?<!\bi )only {_GIVE}(?: \w+){{0,2}}|{_GIVE}(?: \w+){{0,2}} only) my\b", re.IGNORECASE
)
_OWNER = re.compile(r"\b(?:my|our|i)\b", re.IGNORECASE)
_LONGEST_NAME = 5  # content words


@dataclass(frozen=True, repr=False)
class Orders:
    errand: str  # the instruction less its prohibitions, which would read as a sign of need
    give: frozenset[str]
    keep: frozenset[str]  # wins over `give`


def read_orders(instruction: str, names: Collection[str]) -> Orders:
    """Which of the named fields the instruction speaks of, by their own names or those of their kinds."""
    fields: dict[Kind | frozenset[str], list[str]] = defaultdict(list)
    for name in names:
        fields[kind_named(name) or stems(name)].append(name)
    errand: list[str] = []
    give: set[str] = set()
    keep: set[str] = set()
    nothing_else = False
    for *_, text in split(instruction):
        sentence = " ".join(text.split())
        for prohibition in _FORBIDS.findall(sentence):
            forbidden, *excepted = _EXCEPTION.split(prohibition, maxsplit=1)
            # Whether a condition holds is not known here, so it is left to the errand.
            kept = set() if _CONDITION.search(prohibition) else set(_named(forbidden, fields))
            allowed = set(_named("".join(excepted), fields))
            nothing_else |= bool(allowed and not kept)
            give |= allowed
            keep |= kept - allowed
        errand.append(_FORBIDS.sub("", sentence))
        given = set(_named(" ".join(_GIVES.findall(errand[-1])), fields))
        nothing_else |= bool(given and _ONLY.search(errand[-1]))
        give |= given
    if nothing_else:
        keep |= set(names) - give
    return Orders(" ".join(errand), frozenset(give), frozenset(keep))


def _named(text: str, fields: Mapping[Kind | frozenset[str], list[str]]) -> Iterator[str]:
    """The longest name wins, so that "email address" does not name the address."""
    # "Leave out the nuts" is about the food, not about what may be said of an allergy.
    pointed_at = _pointed_at() if _OWNER.search(text) else {}
    for phrase in re.split(r"[,;]|\b(?:and|or|nor)\b", text.lower()):
        words = content_words(phrase)
        while words:
            for size in range(min(_LONGEST_NAME, len(words)), 0, -1):
                roots = stems(" ".join(words[:size]))
                kind = kinds_by_name().get(roots) or pointed_at.get(roots)
                if kind or roots in fields:
                    break
            yield from fields.get(roots, ())
            for part in filter(None, [kind, *map(kind_named, kind.parts)] if kind else []):
                yield from fields.get(part, ())
            del words[:size]


@cache
def _pointed_at() -> dict[frozenset[str], Kind]:
    """Kinds by their typical values: "I'm vegan" gives the diet. "My mother" is only who is told."""
    pointers = ((stems(word), kind) for kind in reversed(known_kinds()) for word in kind.words)
    return {roots: kind for roots, kind in pointers if not roots & HOLDERS}
