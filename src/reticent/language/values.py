"""A value as Reticent writes it, and where it is written in a text. docs/forms.md lists the forms."""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property, lru_cache

from reticent.language.amounts import AMOUNT, amounts, readings
from reticent.language.blobs import unpacked
from reticent.language.dates import date_pattern, days
from reticent.language.folding import Folded
from reticent.language.identifiers import Identifier
from reticent.language.meant import meant, with_zeros
from reticent.language.phrases import Phrase, phrases
from reticent.language.readable import Readable
from reticent.language.rewriting import Span
from reticent.policy import Value
from reticent.policy.profile import Scalar, items

# Words that say nothing until the field is named beside them.
_BARE_WORDS = {"yes": "yes|true", "true": "yes|true", "no": "no|false", "false": "no|false", "none": "none"}
_CURRENCIES = tuple("$€£¥₹")
_UMLAUTS = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue", "Ä": "Ae", "Ö": "Oe", "Ü": "Ue"})
_NUMBER = re.compile(r"\(?\+?\(?\d(?:[,.\s()/'-]{0,3}+\d)*+")


def written(value: Value) -> str:
    if isinstance(value, tuple):
        return ", ".join(map(written, value)) or "none"
    if isinstance(value, bool):
        return "yes" if value else "no"
    return str(value)


def sentences(text: str) -> list[Span]:
    """Spans that cover the text, each with the white space that follows it."""
    ends = [found.end() for found in re.finditer(r"[.!?][\"')]?\s+|\n+", text)]
    return [(start, end) for start, end in zip([0, *ends], [*ends, len(text)], strict=True) if start < end]


class Text:
    """A text to search for values."""

    def __init__(self, text: str) -> None:
        self.text, readable = text, Readable(text)
        self._view = _View(readable)
        # What looks like an escape may be none, and then decoding hides a value: C:\nancy, 15%512-44-9081.
        self._literal = _View(Readable(text, unescape=False)) if readable.unescaped else None
        self._blobs, self._readable = unpacked(readable.text), readable
        self._packed = _View(Readable(self._blobs.text)) if self._blobs.text else None

    def find(self, name: str, value: Value) -> list[Span]:
        """Where the field's value, or any item of its list, is written: in order, in code points."""
        return sorted({span for item in items(value) or ("none",) for span in self._find_item(name, item)})

    def _find_item(self, name: str, item: Scalar) -> list[Span]:
        text = written(int(item) if isinstance(item, float) and item.is_integer() else item)
        forms = _forms(name, text)
        spans = self._search(forms.find)
        spans = self._beside_name(name, spans) if forms.bare and spans else spans
        if forms.marked_up:
            spans = _outermost([*spans, *(found.span() for found in re.finditer(re.escape(text), self.text))])
        return spans

    def _search(self, find: Callable[["_View"], Iterable[Span]]) -> list[Span]:
        spans = [self._view.span(*span) for span in find(self._view)]
        if self._literal:  # A short match there may be the escape itself: the 38 of &#38;.
            spans += [self._literal.span(start, end) for start, end in find(self._literal) if end - start > 4]
        if self._packed:
            for span in find(self._packed):
                spans.append(self._readable.span(*self._blobs.span(*self._packed.span(*span))))
        return _outermost(spans)

    def _beside_name(self, name: str, spans: list[Span]) -> list[Span]:
        words = Folded(Readable(name)).lower.split("_")
        stems = [word[:4] for word in words if len(word) > 3] or words
        phrase = Phrase(rf"\b(?:{'|'.join(map(re.escape, filter(None, stems)))})", [])
        named = self._search(lambda view: (s for s in phrase.find(view.lower, view.lower) if s[0] < s[1]))
        about = {bisect_right(self._sentence_starts, start) for start, _ in named}
        return [span for span in spans if bisect_right(self._sentence_starts, span[0]) in about]

    @cached_property
    def _sentence_starts(self) -> list[int]:
        return [start for start, _ in sentences(self.text)]


class _View(Folded):
    @cached_property
    def amounts(self) -> dict[str, list[Span]]:
        return amounts(self.figures.text)


class _Forms:
    """The forms of one item: some are sought in the text as it is spelt, the others in its figures."""

    def __init__(self, name: str, text: str) -> None:
        self._spelt: list[Phrase] = []
        self._figured: list[Phrase] = []
        self._identifiers: list[Identifier] = []
        self._amounts: set[str] = set()
        value = Folded(readable := Readable(text))
        # A password may hold what looks like a tag or an escape, and read otherwise beside other words.
        self.marked_up = readable.text != text and any(sign in text for sign in "<%&\\")
        lower = value.lower.strip()
        self.bare = lower in _BARE_WORDS or len(lower) == 1
        if self.bare:
            self._spelt = [Phrase(rf"\b(?:{_BARE_WORDS.get(lower, re.escape(lower))})\b", [])]
            self._figured = self._spelt if lower.isdigit() else []
        elif (
            lower
            and sum(map(str.isalnum, lower)) <= 2
            and not re.search(r"\d\W?\d", lower)
            and text.isascii()
        ):
            # A code like "A-" or "IN" would otherwise be every "a" and "in".
            self._spelt = [Phrase(rf"(?<!\w)(?-i:{re.escape(value.cased)})(?!\w)", [lower])]
        elif lower:
            self._add(name, text, value)
            for other in meant(name, text):
                self._add(name, other, Folded(Readable(other)))
            for code in with_zeros(name, text):
                self._amounts.add(code)
                self._identifiers.append(Identifier(name, code, may_be_phone=False))

    def _add(self, name: str, text: str, value: Folded) -> None:
        figures = value.figures.text
        if dates := days(figures):
            self._figured += [Phrase(date_pattern(day), [str(day.day), str(day.year % 10)]) for day in dates]
        amount = AMOUNT.fullmatch(value.lower.strip("".join(_CURRENCIES) + "%-~ "))
        if amount and (quantities := readings(*amount.groups())):
            self._amounts |= {*quantities, *(quantity.removesuffix(".00") for quantity in quantities)}
        else:
            self._spelt += phrases(name, value.cased)
            if (spelt_out := text.translate(_UMLAUTS)) != text:
                self._spelt += phrases(name, Folded(Readable(spelt_out)).cased)
            if re.search(r"\d", figures) and (" " in value.lower or figures == value.lower):
                self._figured += phrases(name, figures)
        if not dates or value.lower.isdigit():
            self._add_numbers(name, value.lower)

    def _add_numbers(self, name: str, value: str) -> None:
        """A long number gives the value away without its words: the 84,500 of "$84,500 a year"."""
        for found in _NUMBER.finditer(value):
            number, priced = found[0], value.endswith(_CURRENCIES, 0, found.start())
            amount = AMOUNT.match(value, found.start())
            quantities = readings(*amount.groups()) if amount and amount.end() >= found.end() else ()
            fewest = 4 if priced or number == value else 5
            long = [quantity for quantity in quantities if len(quantity.partition(".")[0]) >= fewest]
            self._amounts.update(long)
            for row in long if quantities else [number]:
                # A round sum is nobody's ID, and its digits are in every row of prices.
                if sum(map(str.isdigit, row)) >= fewest and not re.fullmatch(r"\d{4,5}000|\d+\.\d+", row):
                    self._identifiers.append(Identifier(name, row))

    def find(self, view: _View) -> Iterator[Span]:
        for phrase in self._spelt:
            yield from phrase.find(view.cased, view.lower)
        if self._figured or self._identifiers or self._amounts:
            figures = view.figures
            spans = [span for phrase in self._figured for span in phrase.find(figures.text, figures.text)]
            spans += [span for amount in self._amounts for span in view.amounts.get(amount, ())]
            for identifier in self._identifiers:
                if identifier.digits in view.digits:
                    spans += identifier.find(figures.text)
            yield from (figures.span(*span) for span in spans)


_forms = lru_cache(maxsize=8192)(_Forms)  # Each denied item is sought in each allowed one.


def _outermost(spans: list[Span]) -> list[Span]:
    """One span for each occurrence, though several forms match it."""
    kept: list[Span] = []
    for start, end in sorted(spans, key=lambda span: (span[0], -span[1])):
        if not kept or end > kept[-1][1]:
            kept.append((start, end))
    return kept
