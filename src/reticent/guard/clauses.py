"""Ways to shorten an English sentence by a clause and leave a sentence. In doubt there is none."""

import re
from collections.abc import Iterator

MAX_SENTENCE = 600

_DASH = r"\s*[\u2014]\s*|\s+(?:\u2013|--?)\s+"
_SUBJECT = r"(?:I|we|you|he|she|they|it|my|our|his|her|their|the|there|please|let)\b"
_JOINT = re.compile(
    rf"(?P<even>;\s+(?:however,\s+)?|{_DASH}|,\s+(?:and|but|so|yet)\s+|\s+(?:and|but|so)\s+(?={_SUBJECT}))"
    r"|,?\s+(?:because|although|even though|due to|owing to)\s+"
    r"|,\s+(?:as|since|though|while|which|who|whose|where|given|especially|including|after|despite)\s+"
    r"|\s+(?:as|since)\s+(?=(?:I|we|he|she|they)\b)"
    rf"|(?P<comma>,\s+(?={_SUBJECT}))",
    re.IGNORECASE,
)
_ASIDE = re.compile(
    r"\s*\([^()]*\)|,\s+(?:who|whose|which)\s[^,]*,(?!\s*(?:and|but|or)\b)|\s*\u2014[^\u2014]*\u2014"
)
_DEPENDENT = re.compile(
    r"(?:because|since|as|if|when|while|although|though|after|before|unless|until|once|given|due|despite|with"
    r"|now that|not only|even|whether|either|both|between)\b",
    re.IGNORECASE,
)
_CONDITION = re.compile(r"(?:if|unless|when|until|once|before|after|even)\b", re.IGNORECASE)
_CLAUSE = re.compile(
    r"^(?:please|let|thanks|thank|see)\b|\b(?:I|we|he|she|they)\s+\w|\w['\u2019](?:m|re|ve|ll|d|t)\b"
    r"|\b(?:am|is|are|was|were|has|have|had|will|would|can|cannot|could|should|must|does|did|needs|works)\b",
    re.IGNORECASE,
)
_UNFINISHED = re.compile(
    r"\b(?:an?|the|to|of|for|with|that|and|but|or|so|not|is|are|was|were|am|be|as|just|only|mainly|partly|such"
    r"|know|say|mention|note|think|see|(?:my|our|his|her|their) (?:wife|husband|partner|friend|\w+er))$"
    r"|\b(?:as \w+|between \w+|not only .*)$",
    re.IGNORECASE,
)
# "He" or "that" would point at what was cut.
_STANDS_ALONE = re.compile(r"(?:I|we|you|my|our|the|please|let|can|could|would|see)\b", re.IGNORECASE)
_BULLET = re.compile(r"(?:[-*\u2022>]|\d{1,3}[.)])\s+")


def shortenings(sentence: str) -> list[str]:
    """The longest first."""
    lead = found[0] if (found := _BULLET.match(sentence)) else ""
    if len(sentence) > MAX_SENTENCE or re.search(r'[<>{}\\"\u201c\u201d]', sentence := sentence[len(lead) :]):
        return []
    body = sentence.rstrip(".!?")
    options = dict.fromkeys(_options(body, sentence[len(body) :]))
    whole = (o for o in options if o.count("(") == o.count(")") and o.count("**") % 2 == 0)
    return [lead + option for option in sorted(whole, key=len, reverse=True)]


def _options(body: str, stop: str) -> Iterator[str]:
    for aside in _ASIDE.finditer(body):
        before, after = body[: aside.start()], body[aside.end() :]
        # Not a link's target, nor a telephone's area code.
        if before and not before.endswith("]") and not after.lstrip()[:1].isdigit():
            yield before + " " * after[:1].isalpha() + after + stop
    for joint in _JOINT.finditer(body):
        head, tail = body[: joint.start()], body[joint.end() :]
        if not _joins_clauses(head, joint, tail):
            continue
        dependent = bool(_DEPENDENT.match(head))
        whole = _is_clause(head.partition(", ")[2] if dependent else head) and not _UNFINISHED.search(head)
        if whole:
            yield head + (stop if stop != "?" or _is_question(head) else ".")
        # Without its condition, a promise would be a different one.
        opens = (joint["even"] and whole) or (joint["comma"] and not _CONDITION.match(head))
        if opens and _is_clause(tail) and _STANDS_ALONE.match(tail):
            yield tail[0].upper() + tail[1:] + stop


def _joins_clauses(head: str, joint: re.Match[str], tail: str) -> bool:
    """Not the "and" of "Dave and I", nor the commas of a list."""
    if joint["comma"]:
        return _is_clause(tail) and "," not in head and not tail.lower().startswith("the ")
    if joint[0].strip(", ").lower() == "and":
        after_a_name = "," not in joint[0] and head.rpartition(" ")[2][:1].isupper() and tail.startswith("I ")
        return _is_clause(tail) and not after_a_name and len(head.rpartition(",")[2].split()) > 2
    return True


def _is_clause(text: str) -> bool:
    return len(text.split()) >= 3 and bool(_CLAUSE.search(text))


def _is_question(text: str) -> bool:
    return bool(re.match(r"(?i)(?:can|could|would|will|shall|do|does|did|is|are|wh\w+|how)\b", text))
