"""What was told in so many words to be kept quiet, and is repeated. It need not sound private by itself."""

import re
from collections.abc import Iterator, Sequence

from reticent.language.sentences import Sentence
from reticent.language.words import look_up, spellings

# Only a plea to the reader. A footer's "this message is confidential" marks nothing.
_PLEA = re.compile(
    r"\bkeep (?:it|this|that) (?:to yourself|between us|quiet|private|confidential|(?:a )?secret|under wraps)"
    r"|(?:^|\bjust |\bstrictly |\bstays? |\bthis is )between (?:us|ourselves|you and me)\b"
    r"|\bin (?:strict )?confidence(?=[,:])|^(?:strictly )?(?:confidential|off the record)(?=[,:])"
    r"|\b(?:do(?:n.| no)t|never) (?:tell|mention (?:it|this) to|share (?:it|this) with) any(?:one|body)",
    re.IGNORECASE,
)
_BEFORE_THE_FACT = re.compile(r"[^,:;\u2013\u2014]*[,:;\u2013\u2014]")  # "... anyone at work, but"
_FEWEST = 3  # words of content
_SHARE = 0.75


def confidences(record: Sequence[Sentence]) -> Iterator[tuple[Sentence, frozenset[str]]]:
    """Each with the roots of its fact: the rest of the plea's sentence, or what a plea at the start leads to.

    Later on, a plea that stands alone mostly looks back, and what follows it is another subject.
    """
    opening = True
    for sentence, after in zip(record, [*record[1:], None], strict=True):
        if plea := _PLEA.search(sentence.text):
            aside = _BEFORE_THE_FACT.match(sentence.text, plea.end())
            sides = sentence.text[aside.end() :] if aside else "", sentence.text[: plea.start()]
            if len(fact := max(map(content, sides), key=len)) >= _FEWEST:
                yield sentence, fact
            elif opening and after and len(fact := roots_of(after)) >= _FEWEST:
                yield after, fact
        opening = opening and len(sentence.words) < _FEWEST


def content(text: str) -> frozenset[str]:
    return frozenset(word.root for spelling in spellings(text) if (word := look_up(spelling, False)))


def roots_of(sentence: Sentence) -> frozenset[str]:
    return frozenset(word.root for word in sentence.words)


def repeats(said: frozenset[str], fact: frozenset[str]) -> bool:
    return len(said & fact) >= max(_FEWEST, _SHARE * len(fact))
