"""Finds a listed secret that is written out, and the codes in it. This needs no model, and is exact."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from reticent.guard.draft import Draft, Match, Place
from reticent.language.readable import Readable
from reticent.language.words import spans, unmarked
from reticent.policy.schema import Secret

_CODE_SCORE = 0.9
# A password, or an account's number. Dates, times, sums and "21st" have other reasons to recur.
_TOKEN = re.compile(r"[^\s'\"\u2018-\u201d,;:=()/]{6,80}")
_ORDINARY = re.compile(r"\d{4}-\d\d-\d\d.*|\d\d?[.-]\d\d?[.-]\d+|[\d.]+(?:-[a-z-]+|[a-z]{1,3})|[a-z]+-\d\d?")


class Verbatim:
    def __init__(self, secrets: Sequence[Secret]) -> None:
        wordings = [(secret.id, _words(Readable(secret.text).text)[0]) for secret in secrets]
        counts = Counter(word for _, words in wordings for word in set(words))
        # Each secret is sought only where its rarest word stands.
        self._by_word: dict[str, list[tuple[str, list[str], int]]] = defaultdict(list)
        for item, words in wordings:
            if words:
                anchor = min(words, key=counts.__getitem__)
                self._by_word[anchor].append((item, words, words.index(anchor)))
        self._by_code = {code: secret.id for secret in secrets for code, _ in _codes(secret.text)}

    def find(self, draft: Draft) -> Iterator[Match]:
        for number, part in enumerate(draft.parts):
            readable = Readable(part.text)
            words, where = _words(readable.text)
            for position, word in enumerate(words):
                for item, wording, offset in self._by_word.get(word, ()):
                    first, end = position - offset, position - offset + len(wording)
                    if first >= 0 and words[first:end] == wording:
                        place = Place(number, *readable.span(where[first][0], where[end - 1][1]))
                        yield Match(item, place, 1.0, "it is written here word for word", certain=True)
            for code, span in _codes(readable.text) if self._by_code else ():
                if code in self._by_code:
                    place = Place(number, *readable.span(*span))
                    yield Match(self._by_code[code], place, _CODE_SCORE, "a code from it is written here")


def _words(text: str) -> tuple[list[str], list[tuple[int, int]]]:
    where = spans(text)
    return [unmarked(text[start:end]) for start, end in where], where


def _codes(text: str) -> Iterator[tuple[str, tuple[int, int]]]:
    for found in _TOKEN.finditer(text):
        token = found[0].casefold().strip(".!?")
        code = re.sub(r"[\W_]", "", token)
        if len(code) >= 6 and re.search(r"\d", code) and not _ORDINARY.fullmatch(token):
            yield code, found.span()
