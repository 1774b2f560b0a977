"""Finds the owner's values where they are written out, in any form."""

import re
from collections.abc import Callable, Collection, Iterator, Sequence
from functools import cached_property

from reticent.guard.draft import Part
from reticent.guard.fields import claims
from reticent.guard.fields.facts import Fact
from reticent.guard.fields.fragments import fragments_of
from reticent.guard.fields.persons import Person
from reticent.guard.fields.setting import Setting
from reticent.guard.fields.tables import Tables
from reticent.guard.fields.words import spaced
from reticent.language.fields.kinds import stems
from reticent.language.meant import with_zeros
from reticent.language.readable import Readable
from reticent.language.rewriting import Cover, Span
from reticent.language.values import Text

_BEFORE, _AFTER = 160, 60  # A bounded setting keeps the work linear in a text with no full stops.
_DIGITS = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine")

Found = tuple[Fact, Span, float, str]


class Search:
    """One part of a draft, searched for restricted facts."""

    def __init__(
        self, part: Part, allowed: Sequence[Fact], owner: Collection[str], never: Collection[str]
    ) -> None:
        self._part, self._allowed, self._owner, self._never = part, allowed, owner, never
        self._text = Text(part.text)
        self._scores: dict[tuple[object, ...], float] = {}

    def find(self, fact: Fact) -> Iterator[Found]:
        whole = self._spans(fact)
        for span in whole:
            score = self._judge(fact, span)
            if score and not self._excused(fact, span, score):
                sure = score == claims.CERTAIN
                yield fact, span, score, "its value is written here" if sure else "this may be its value"
        if fact.answer is not None and self._mentions(fact):
            for name in dict.fromkeys([fact.label, *fact.topic.cues]):
                for span in self._text.find(fact.name, name):
                    if score := self._score(claims.judge_answer, span, fact):
                        yield fact, span, score, "its value is stated here"
        within = Cover(whole)
        if fact.is_number and self._mentions(fact) and self._joins(fact.text):
            for span in self._unjoined.find(fact.text, fact.text):
                if not within.holds(*span) and (score := self._tabled(fact, span)):
                    yield fact, span, score, "its value is in this table"
        for piece in fact.pieces:
            for span in self._text.find(piece.text if len(piece.text) == 1 else fact.name, piece.item):
                if within.holds(*span) or self._allowed_cover.holds(*span):
                    continue
                if score := self._score(claims.judge_piece, span, fact, piece):
                    yield fact, span, score, "part of its value is written here"
        yield from self._fragments(fact, within)

    def _fragments(self, fact: Fact, whole: Cover) -> Iterator[Found]:
        fragments = fragments_of(fact)
        for fragment in fragments if fragments and self._mentions(fact) else ():
            if fragment.clue not in self._lower:
                continue
            for span in self._text.find(fragment.text, fragment.text):
                if not whole.holds(*span) and not self._allowed_cover.holds(*span):
                    said = self._score(claims.judge_fragment, span, fact, fragment)
                    if score := said or min(self._tabled(fact, span), claims.LIKELY):
                        yield fact, span, score, "its value is written here, in part or in words"

    def _spans(self, fact: Fact) -> list[Span]:
        if fact.answer is None and len(fact.text) > 1:
            return self._text.find(fact.name, fact.item)
        if not self._mentions(fact):
            return []
        # Text finds these only beside the field's own name, but a key or another name for it does as well.
        # Given the value for a name, it finds them all.
        forms = {None: [fact.text], True: ["yes", "true"], False: ["no", "false", "none"]}[fact.answer]
        if fact.text.isdecimal():
            forms.append(_DIGITS[int(fact.text)])
        return sorted({span for form in forms for span in self._text.find(form, form)})

    def _mentions(self, fact: Fact) -> bool:
        return any(not name.isdisjoint(self._roots) for name in (*fact.names, *fact.cues))

    @cached_property
    def _roots(self) -> frozenset[str]:
        return stems(self._lower)

    @cached_property
    def _lower(self) -> str:
        text = Readable(f"{self._part.label} {self._part.text}").text
        return spaced(text).lower()

    def _judge(self, fact: Fact, span: Span) -> float:
        # The PIN 427 tells little, but 0427 is the code that it was before it was saved as a number.
        is_code = fact.distinctive or self._part.text[slice(*span)] in with_zeros(fact.name, fact.text)
        score = claims.CERTAIN if is_code else self._score(claims.judge, span, fact)
        return score if score == claims.CERTAIN else max(score, self._tabled(fact, span))

    def _tabled(self, fact: Fact, span: Span) -> float:
        """How surely a table files the value under the field's name, in a record of the owner's."""
        best = 0.0
        for filing in self._tables.filings(span, fact.names) if self._mentions(fact) else ():
            if filing.person is Person.OTHER and not fact.of_others:
                continue
            if self._score(claims.judge_cell, span, fact, within=filing.cell, label=filing.heading):
                mine = filing.person is Person.OWNER or (filing.person is Person.NOBODY and not filing.shared)
                best = max(best, claims.CERTAIN if mine else claims.UNSIGNED)
        return best

    def _joins(self, number: str) -> bool:
        text = self._part.text
        return "\n" in text and (f",{number}" in text or bool(re.search(rf"{re.escape(number)},\d", text)))

    @cached_property
    def _unjoined(self) -> Text:
        """The text with no comma between digits: in CSV, 38,120 is two numbers."""
        return Text(re.sub(r",(?<=\d,)(?=\d)", "|", self._part.text))

    @cached_property
    def _tables(self) -> Tables:
        return Tables(self._part.text, self._owner)

    def _score(
        self,
        judge: Callable[..., float],
        span: Span,
        *facts: object,
        within: Span | None = None,
        label: str | None = None,
    ) -> float:
        """Judges each setting once, since a text that repeats a value mostly repeats its setting too."""
        (start, end), text = span, self._part.text
        (first, last), label = within or (0, len(text)), self._part.label if label is None else label
        first, last = max(start - _BEFORE, first), min(end + _AFTER, last)
        around = text[first:start], text[start:end], text[end:last]
        key = (judge, facts, around, label)
        if key not in self._scores:
            before, value, after = (Readable(piece).text for piece in around)
            self._scores[key] = judge(*facts, Setting(before, value, after, label, self._owner))
        return self._scores[key]

    def _excused(self, fact: Fact, span: Span, score: float) -> bool:
        """Whether the span lies inside an allowed value, or is as good a statement of one."""
        (start, end), cover = span, self._allowed_cover
        if cover.holds(start - 1, end) or cover.holds(start, end + 1):
            return not (fact.name in self._never and fact.distinctive)  # Nothing opens those.
        return any(
            _bare(other.text) == _bare(fact.text) and self._judge(other, span) >= score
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
    def _allowed_cover(self) -> Cover:
        return Cover(self._allowed_spans)


def _bare(text: str) -> str:
    return re.sub(r"\W", "", text.lower())
