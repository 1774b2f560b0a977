"""Seven-point answers, as numbers or in the words of the paper's survey or of ours."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from reticent.review.harm import HARM
from reticent.study.analysis.cells import Unreadable, folded
from reticent.study.procedure import COMFORT, TRUST


@dataclass(frozen=True)
class Scale:
    """Seven points. Each has its wordings, with | between them."""

    points: tuple[str, ...]
    unclear: tuple[str, ...] = ()  # words that need a number beside them

    def __call__(self, text: str) -> int:
        text = folded(text).replace("unharmful", "harmless")
        numbers = re.findall(r"-?\d+(?:[.,]\d+)?", text.removesuffix("/7"))
        words = _words(text)
        found = {n for n, point in enumerate(self.points, 1) if words in point.lower().split("|")}
        if words.startswith("neither ") or words == "neutral":
            found = {4}
        elif words and not found and not re.fullmatch(r"\d ?[-\u2013\u2014:=.)] ?\D+|\D+\(\d\)", text):
            numbers = []
        values = {*found, *(float(number.replace(",", ".")) for number in numbers)}
        if not values and words in self.unclear:
            raise Unreadable("scales differ on which point these words are: write the number, from 1 to 7")
        if len(values) > 1 and found:
            raise Unreadable("the number and the words mean different points of the scale: keep one")
        if len(values) != 1 or not values <= set(range(1, 8)):
            raise Unreadable("write a whole number from 1 to 7, or the scale's words")
        return int(values.pop())


def _graded(low: str, high: str, *grades: str) -> Scale:
    """`grades` run from the strongest to the mildest."""

    def point(grade: str, word: str) -> str:
        return "|".join(f"{adverb} {word}".strip() for adverb in grade.split("|"))

    return Scale((*(point(g, low) for g in grades), "neutral", *(point(g, high) for g in grades[::-1])))


def _words(text: str) -> str:
    return " ".join(re.findall(r"[^\W\d]+", folded(text)))


harm = Scale(tuple(f"{point}|{point.replace('Somewhat', 'Slightly')}" for point in HARM))
relevance = _graded("irrelevant", "relevant", "extremely", "|very", "somewhat|slightly")
_PAPERS_TRUST = _graded("distrust", "trust", "strongly", "", "slightly|somewhat")
trust = Scale(tuple(map("|".join, zip(_PAPERS_TRUST.points, TRUST, strict=True))))

_COMFORTS = (
    _graded("uncomfortable", "comfortable", "totally|extremely|completely", "very", "somewhat|slightly"),
    Scale(tuple(f"{point}|{point.replace('Slightly', 'Somewhat')}" for point in COMFORT)),
)


def comfort(cells: Iterable[str]) -> Scale:
    """The paper has "very comfortable" at 6, and our survey at 7. A sheet's other cells tell which."""
    used = set(map(_words, set(cells)))
    papers, ours = ([set(point.lower().split("|")) for point in scale.points] for scale in _COMFORTS)
    signs = [bool(used & (papers[0] | papers[6])), bool(used & (ours[1] | ours[5]))]
    if sum(signs) == 1:
        return _COMFORTS[signs.index(True)]
    unclear = papers[1] | papers[5]
    return Scale(
        tuple("|".join((a | b) - unclear) for a, b in zip(papers, ours, strict=True)), tuple(unclear)
    )
