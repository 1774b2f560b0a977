"""Cuts a Spanish, French or German question into sentences, and those into clauses and list items."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass

# For each language: the words that join two things, that offer a choice, and that bring in a purpose.
_JOINERS = {
    "spanish": (
        "y|e(?= h?i)|pero|sino|porque|as[ií] (?:como|que)|adem[aá]s de|junto con",
        "o|u|ni",
        "para (?:que|poder)",
    ),
    "french": ("et|mais|puis(?! je)|car|sinon|donc|ainsi que|parce que", "ou|ni", "pour que|afin (?:de|que)"),
    "german": ("und|sowie|aber|sondern|samt|weil|sonst", "oder|bzw|beziehungsweise", "damit"),
}
_BREAKS = {
    language: re.compile(
        rf"""(?P<stop> [?!;\n] | \.(?!\w) | (?<!\d):|:(?!\d) )
          | [,¿¡()\[\]{{}}<>&+|\u2022\u2013\u2014] | (?<!\w)-|-(?![\w, ])
          | (?P<choice> / | (?<![\w'-])(?:{choice})(?![\w'-]) )
          | (?P<purpose> (?<![\w'-])(?:{purpose.replace(" ", "[ ]")})(?![\w'-]) )
          | (?<![\w'-])(?:{both.replace(" ", "[ ]")})(?![\w'-])""",
        re.VERBOSE | re.IGNORECASE,
    )
    for language, (both, choice, purpose) in _JOINERS.items()
}
_PLAIN = [
    (re.compile(pattern, re.IGNORECASE), replacement)
    for pattern, replacement in (
        (r"[\u2018\u2019`]", "'"),
        (r'[\u200b-\u200d\u00ad*"«»„“”]', ""),
        (r"(?:_|[^\S\n])+", " "),
        (r"\b(dra?|sra?|mme|nr|tel|tél|núm|bzw|ca|etc|uds?|vds?)\.", r"\1"),
        (r"(?<=\w\w)(?:\((?:e|a|in|ne|ve|se|s)\)|/(?:a|-?in)\b|[·:](?:e|in)\b)", ""),  # marié(e), casado/a
    )
]
_CONDITION = re.compile(r"(?:si|s'|cuando|quand|lorsque?|wenn|falls)\b", re.IGNORECASE)
_INCLUSION = re.compile(
    r"\b(?:con|avec|mit|unter|sobre|über|sur|(?:inclu|men[ct]ion|indi[cq]|conte|ponga|pon|ajout|précis)\w*)"
    r" (?:tod[ao]s |tou(?:te)?s |all\w* )?"
    r"(?=(?:mis?|tus?|sus?|m(?:on|a|es)|t(?:on|a|es)|vo(?:tre|s)|[md]ein\w*|ihr\w*) )"
    r"|\b(?:die|der|das|dem) (?:alle )?(?=[md]ein\w* )",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Piece:
    text: str
    start: int
    end: int
    choice: bool  # Whether "or" ties it to the piece before.
    purpose: bool  # Whether it says why the piece before was asked.

    @property
    def is_condition(self) -> bool:
        return bool(_CONDITION.match(self.text))


@dataclass(frozen=True)
class Sentence:
    pieces: tuple[Piece, ...]
    queried: bool


def plain(text: str) -> str:
    """Regular spacing and no quotation marks. Case stays, as the encoder reads German better with it."""
    text = unicodedata.normalize("NFKC", text.encode(errors="replace").decode())
    for pattern, replacement in _PLAIN:
        text = pattern.sub(replacement, text)
    return text


def tidy(text: str) -> str:
    """A stretch of a plain text in the form of the fitted examples."""
    text = re.sub(r"[¿¡]", "", text).strip(" '-")
    text = text.lower() if text.isupper() else text
    return text[:1].upper() + text[1:]


def sentences(text: str, language: str) -> Iterator[Sentence]:
    """The sentences of a plain text."""
    pieces: list[Piece] = []
    start, choice, purpose = 0, False, False
    for match in _BREAKS[language].finditer(text + "\n"):
        said = text[start : match.start()]
        if any(map(str.isalpha, said)):
            pieces.append(Piece(tidy(said), start, match.start(), choice, purpose))
            choice = purpose = False
        start, choice = match.end(), choice or bool(match["choice"])
        purpose |= bool(match["purpose"] and pieces)
        if match["stop"] and pieces:
            yield Sentence(tuple(pieces), match[0] == "?")
            pieces, choice, purpose = [], False, False


def inclusions(text: str) -> list[str]:
    """What a request for writing says to put in: "mi nombre" in "escribe una nota con mi nombre"."""
    return [tidy(part) for part in _INCLUSION.split(text)[1:]]
