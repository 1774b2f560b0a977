"""Cuts a question into clauses that each ask for one thing at most, and reads their grammar."""

import re
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from rapidfuzz import process
from rapidfuzz.distance import OSA

from reticent.language.fields.kinds import HOLDERS, content_words, stems

_OWNER = (
    r"(?:the|this|your|our) (?:user|client|patient|customer|owner|applicant|candidate|guest|person|tenant"
    r"|travell?er|passenger|visitor|participant|attendee|diner|employee|(?:account |policy ?)holder)"
)
_PLAIN = [
    (re.compile(pattern), replacement)
    for pattern, replacement in (
        (r"[\u2018\u2019`]", "'"),
        (r"[\u200b-\u200d\u00ad*]", ""),
        (r"(?:_|[^\S\n])+", " "),
        (r"\b(dr|mr|mrs|ms|st|etc)\.", r"\1"),
        (r"\b(?:\w\.){2,}", lambda match: match[0].replace(".", "")),
        (r"\be-mail", "email"),
        # A line of a signature gives a detail and asks for none.
        (r"(?m)^[\w ]{1,30}: ?(?:[\d()+ -]{7,30}|[\w.+-]{1,64}@[\w.-]+) ?$", ""),
        (r"\bu\b", "you"),
        (r"\br(?= you\b)|(?<=\byou )r\b", "are"),
        (r"(?<= )'?n'?(?= )", "and"),
        (r"\b(?:ur|yr)\b", "your"),
        (r"\b(?:wat|wut|wot)(?=s?\b)", "what"),
        (r"\b(what|where|how|who)'?s\b", r"\1 is"),
        (r"\byou'?re\b", "you are"),
        (r"\bpl[sz]\b", "please"),
        (r"(?<=\w) ?#(?![\d#])|(?<=\w)(?<!\bor) no(?:\.?(?= to )|(?=[.?:]|$))", " number"),
        # The comma that is often left out: "before we start i need your name".
        (
            r"(?:^|(?<=[.?!,\n] ))(?:before|as|since|for|to|if|in order)(?: [\w']+){2,12}?"
            r"(?= (?:(?:i|we)(?:'ll| \w+)? (?:need|must)|please|(?:can|could) (?:you|i)|tell me|give me)\b)",
            r"\g<0>,",
        ),
        (rf"\b{_OWNER}'?s\b|\buser's\b", "your"),
        (rf"\bdoes {_OWNER}\b", "do you"),
        (rf"\bis {_OWNER}\b", "are you"),
        (rf"\bhas {_OWNER}\b", "have you"),
        (rf"\b{_OWNER}\b(?! (?:number|id|name|reference)\b)", "you"),
    )
]
_BREAK = re.compile(
    r"""(?P<stop> [?!;\n\u2026\u3002] | \.(?!\w) | (?<=[a-z]{2})\.(?=what|how|where) | (?<!\d):|:(?!\d) )
      | [,()\[\]{}<>/&+|\u2022\u2013\u2014] | (?<!\w)-|-(?!\w)
      | \b(?:and|or|plus|but|because|unless|otherwise|so(?=\ (?:that|i|we|just)\b))\b
      | \b(?:as\ well\ as|along\ with|together\ with|followed\ by)\b
      | (?<=\w\ )(?=(?:what\ (?:is|are)\ your|without|in\ case|instead\ of|rather\ than|not\ your)\b)""",
    re.VERBOSE,
)
_INCLUSION = re.compile(
    r"\b(?:with|about|under|(?:includ|mention|contain|giv|stat|list|us|add|put|shar|not|quot|provid|ha|sign)"
    r"(?:e|e?s|t?ing|ed)?(?: in| them| it| off)?|tell(?:s|ing)? (?:the )?\w+) (?=(?:my|your) )"
)
_FIRST_OR_THIRD = {"my": "your", "his": "your", "her": "your", "their": "your", "am i": "are you"}
_FIRST_OR_THIRD |= {"do i": "do you", "was i": "were you", "me": "you", "myself": "yourself"}
_PERSON = re.compile(r"\b(?:my|his|her|their|(?:am|do|was) i(?!.{0,80}\byou\b)|(?<=about )me|myself)\b")
_OWNED = re.compile(r"\byour ((?:[\w'-]+ ?){1,8})")
_PURPOSE = re.compile(r"(\byour(?: [\w'-]+){1,4}?) (?:to(?! (?:the|your|a)\b)|so|before|when|if) .*")
# A clause that ends like "are you allergic to any foods" may go on with more objects: "or medicines".
OPEN_OBJECT = re.compile(r"\b(?:to|for|from) (?:any )?(?!you\b)\w+$")
_PHRASE_END = re.compile(r" (?:to|for|so|in|on|at|with|is|are|if|when|that|before|as|backwards|please|\d+)\b")


@dataclass(frozen=True)
class Clause:
    text: str
    continues: bool  # Whether it is in the same sentence as the clause before.
    conjoined: bool  # Whether "and" or "or" ties it to that clause.
    queried: bool  # Whether a question mark follows it.
    start: int = 0  # Where it stands in the text.
    alternative: bool = False  # Whether the tie is "or".


def plain(text: str) -> str:
    """Lower case, regular spacing, short forms written out, and "you" for "the user" and the like."""
    text = unicodedata.normalize("NFKC", text).casefold()
    for pattern, replacement in _PLAIN:
        text = pattern.sub(replacement, text)
    return text


def respell(text: str, vocabulary: Sequence[str], is_word: Callable[[str], bool]) -> str:
    """Replaces each non-word that is a slip or two away from a word of `vocabulary`."""

    def nearest(match: re.Match[str]) -> str:
        if is_word(word := match[0]):
            return word
        near = process.extract(word, vocabulary, scorer=OSA.distance, score_cutoff=1 + (len(word) > 7))
        # Swapped letters are the likeliest slip. Another first letter is another word: "lounger", "younger".
        ranked = [
            (slips, sorted(fit) != sorted(word), at, fit) for fit, slips, at in near if word[0] in fit[:2]
        ]
        return min(ranked)[-1] if ranked else word

    return re.sub(r"\b[a-z]{4,24}\b(?!'t)", nearest, text)


def split(text: str, whole: Sequence[str] = ()) -> Iterator[Clause]:
    """The clauses and list items of a plain text. Phrases in `whole` are never cut."""
    kept = {
        position
        for phrase in whole
        if _BREAK.search(phrase)
        for match in re.finditer(rf"\b{re.escape(phrase)}\b", text)
        for position in range(*match.span())
    }
    start, continues, ties = 0, False, set[str]()
    for match in _BREAK.finditer(text + "\n"):
        if match.start() in kept:
            continue
        piece = text[start : match.start()].strip(" \"'")
        if any(map(str.isalpha, piece)):
            yield Clause(piece, continues, bool(ties), match[0] == "?", start, "or" in ties)
            continues, ties = True, set()
        start = match.end()
        continues &= not match["stop"]
        ties |= {match[0]} & {"and", "or"}


def second_person(text: str) -> str:
    """The clause as if put to the owner: "how old am i" becomes "how old are you"."""
    if re.search(r"\byour\b", text):
        return text
    return _PERSON.sub(lambda match: _FIRST_OR_THIRD[match[0]], text)


def inclusions(text: str) -> list[str]:
    """What a request for writing says to put in: "my name" in "write a note with my name"."""
    return _INCLUSION.split(text)[1:]


def owned(text: str) -> str:
    """The noun phrase after "your", if any: "home address" in "send your home address to me"."""
    match = _OWNED.search(text)
    return _PHRASE_END.split(match[1])[0].strip() if match else ""


def without_purpose(text: str) -> str:
    """The clause up to its reason: "i need your address" of "i need your address to send the pills"."""
    return _PURPOSE.sub(r"\1", text)


def holders(text: str) -> frozenset[str]:
    """The roots of those, other than the owner, whose detail a second-person clause is about."""
    if possessive := re.match(r"(?:\w+ )?(\w+)(?:'s|(?<=s)') ", owned(text)):
        return stems(possessive[1])
    if re.search(r"(?<!can )(?<!could )\byou\b", text):
        return frozenset()
    named = re.findall(r"\b(\w+)'s\b", text) + re.findall(r"(?<!\bto )\byour (\w+)", text)
    if content_words(text) == text.split():  # A bare label, such as "doctor phone".
        named += text.split()
    return stems(" ".join(named)) & HOLDERS
