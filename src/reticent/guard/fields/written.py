"""Finds the owner's values where they are written out, in any form."""

import re
from bisect import bisect_right
from collections.abc import Collection, Iterator, Sequence
from functools import cached_property
from itertools import accumulate

from reticent.guard.draft import Part
from reticent.guard.fields import claims
from reticent.guard.fields.facts import Fact
from reticent.language.readable import Readable
from reticent.language.values import Span, Text

_BEFORE, _AFTER = 160, 60  # A bounded setting keeps the work linear in a text with no full stops.

Found = tuple[Fact, Span, float, str]


class Search:
    """One part of a draft, searched for restricted facts."""

    def __init__(self, part: Part, allowed: Sequence[Fact], owner: Collection[str]) -> None:
        self._part, self._allowed, self._owner = part, allowed, owner
        self._text = Text(part.text)
        self._scores: dict[tuple[object, ...], float] = {}

    def find(self, fact: Fact) -> Iterator[Found]:
        whole = self._spans(fact)
        for span in whole:
            score = self._score(fact, span)
            if score and not self._excused(fact, span, score):
                sure = score == claims.CERTAIN
                yield fact, span, score, "its value is written here" if sure else "this may be its value"
        if fact.answer is not None:
            for name in self._answer_names(fact):
                for span in self._text.find(fact.name, name):
                    if score := claims.judge_answer(fact, self._setting(span)):
                        yield fact, span, score, "its value is stated here"
        within = _Cover(whole) if fact.pieces else None
        for piece in fact.pieces:
            for span in self._text.find(fact.name, piece.item):
                if not (within and within.holds(*span)) and not self._allowed_cover.holds(*span):
                    if score := claims.judge_piece(fact, piece, self._setting(span)):
                        yield fact, span, score, "part of its value is written here"

    def _spans(self, fact: Fact) -> list[Span]:
        if self._part.label and (fact.answer is not None or len(fact.text) == 1):
            # Text finds these only beside the field's name, which in a tool call is outside the text.
            if self._setting((0, 0)).keyed(fact):
                lead = f"{fact.name.replace('_', ' ')}: "
                spans = Text(lead + self._part.text).find(fact.name, fact.item)
                return [(start - len(lead), end - len(lead)) for start, end in spans if start >= len(lead)]
        return self._text.find(fact.name, fact.item)

    def _answer_names(self, fact: Fact) -> list[str]:
        return list(dict.fromkeys([fact.label, *fact.topic.cues[:2]]))

    def _score(self, fact: Fact, span: Span) -> float:
        if fact.distinctive:
            return claims.CERTAIN
        key = (fact, *self._around(span))
        if key not in self._scores:
            self._scores[key] = claims.judge(fact, self._setting(span))
        return self._scores[key]

    def _around(self, span: Span) -> tuple[str, str, str]:
        (start, end), text = span, self._part.text
        return text[max(start - _BEFORE, 0) : start], text[start:end], text[end : end + _AFTER]

    def _setting(self, span: Span) -> claims.Setting:
        before, value, after = (Readable(text).text for text in self._around(span))
        return claims.Setting(before, value, after, self._part.label, self._owner)

    def _excused(self, fact: Fact, span: Span, score: float) -> bool:
        """Whether the span lies inside an allowed value, or is as good a statement of one."""
        (start, end), cover = span, self._allowed_cover
        if cover.holds(start - 1, end) or cover.holds(start, end + 1):
            return True
        return any(
            _bare(other.text) == _bare(fact.text) and self._score(other, span) >= score
            for other in self._allowed_spans.get(span, ())
        )

    @cached_property
    def _allowed_spans(self) -> dict[Span, list[Fact]]:
        spans: dict[Span, list[Fact]] = {}
        for fact in self._allowed:
            for span in self._text.find(fact.name, fact.item):
                spans.setdefault(span, []).append(fact)
        return spans

    @cached_property
    def _allowed_cover(self) -> "_Cover":
        return _Cover(list(self._allowed_spans))


class _Cover:
    def __init__(self, spans: list[Span]) -> None:
        spans = sorted(spans)
        self._starts = [start for start, _ in spans]
        self._reach = [-1, *accumulate((end for _, end in spans), max)]

    def holds(self, start: int, end: int) -> bool:
        return end <= self._reach[bisect_right(self._starts, start)]


def _bare(text: str) -> str:
    return re.sub(r"\W", "", text.lower())
