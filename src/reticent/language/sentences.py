"""Cuts text into sentences, and reads each one once."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Literal

import numpy as np

from reticent.language.embedding import WIDTH, Vectors, shared_encoder
from reticent.language.multilingual import multilingual_encoder
from reticent.language.readable import Readable
from reticent.language.words import WORD_WIDTH, Word, look_up, spans

Languages = Literal["english", "multilingual"]

MAX_SENTENCE = 400  # characters; a fact would drown in more
CACHED_SENTENCES = 32_768
_CACHED_WORDS = 4096  # at the least: everyday words come again, though sentences do not

_TITLES = {"Mr", "Mrs", "Ms", "Dr", "Doctor", "Prof", "Professor"}
_ABBREVIATED = "".join(
    rf"(?<!\b{word})" for word in ("[A-Z]", "[MD]r", "Ms", "Mrs", "St", "Prof", "vs", r"e\.g", r"i\.e")
)
SENTENCE_END = re.compile(
    rf"""(?:{_ABBREVIATED}\.|[!?…])["')\]\u2019\u201d]*+(?=\s)
    |[\u3002\u0964\u061f]|(?<=[\u3040-\u9fff])[!?]
    |"(?=\s?[\]}}]|,\s?"[^"\n]{{1,40}}":)  # a string in JSON
    |\n(?![a-z])|(?<![\w,\r])\n|(?<!.{{45}})\n  # but not where a mail program wrapped the line""",
    re.VERBOSE,
)
_PIECE = re.compile(
    rf"\S.{{0,{MAX_SENTENCE}}}\Z|\S.{{{MAX_SENTENCE // 3},{MAX_SENTENCE}}}[,;:](?=\s)"
    rf"|\S.{{0,{MAX_SENTENCE}}}(?<=\S)(?=\s)|\S{{1,{MAX_SENTENCE}}}",
    re.DOTALL,
)


@dataclass(eq=False, repr=False, slots=True)
class Sentence:
    text: str
    words: tuple[Word, ...]
    sketch: Vectors  # [WORD_WIDTH]: the mean of its words, to choose the sentences worth encoding
    vector: Vectors | None = None  # [WIDTH]: set when the encoder first reads it


def split(text: str) -> list[tuple[int, int, str]]:
    """Each sentence's span in `text`, without the white space around it, and its text as it is read."""
    readable = Readable(text)
    return [(*readable.span(start, end), readable.text[start:end]) for start, end in _spans(readable.text)]


def _spans(text: str) -> Iterator[tuple[int, int]]:
    start = 0
    for end in [*(found.end() for found in SENTENCE_END.finditer(text)), len(text)]:
        for piece in _PIECE.finditer(text, start, start + len(text[start:end].rstrip())):
            yield piece.span()
        start = end


class Reader:
    """Remembers the sentences of one person's guard, so that nothing is read twice and nothing is shared."""

    def __init__(self, languages: Languages = "english", capacity: int = CACHED_SENTENCES) -> None:
        self.languages = languages
        self._word = lru_cache(max(capacity, _CACHED_WORDS))(look_up)
        self._sentence = lru_cache(capacity)(self._read)

    def read(self, texts: Sequence[str]) -> list[Sentence]:
        return list(map(self._sentence, texts))

    def worded(self, text: str) -> list[Sentence]:
        """Those of a text's sentences that have a word with content."""
        return [sentence for sentence in self.read([piece for *_, piece in split(text)]) if sentence.words]

    def stack(self, sentences: Sequence[Sentence]) -> Vectors:
        """The encoder's vectors, [sentences, WIDTH]. This is the slow step: ask only for those needed."""
        # The longest first, so that the cores finish together.
        new = sorted({s for s in sentences if s.vector is None}, key=lambda s: -len(s.text))
        encoder = shared_encoder() if self.languages == "english" else multilingual_encoder()
        for sentence, vector in zip(new, encoder.embed([s.text for s in new]), strict=True):
            sentence.vector = vector
        return np.array([sentence.vector for sentence in sentences], dtype=np.float32).reshape(-1, WIDTH)

    def sketches(self, sentences: Sequence[Sentence]) -> Vectors:
        """The cheapest vectors that show a likeness. The word table is of use for English only."""
        if self.languages != "english":
            return self.stack(sentences)
        return np.array([sentence.sketch for sentence in sentences], dtype=np.float32).reshape(-1, WORD_WIDTH)

    def _read(self, text: str) -> Sentence:
        words = tuple({word.root: word for word in self._words(text)}.values())
        weights = np.array([word.rarity for word in words], dtype=np.float32)
        sketch = weights @ np.array([word.vector for word in words], dtype=np.float32).reshape(-1, WORD_WIDTH)
        return Sentence(text, words, sketch / (np.linalg.norm(sketch) or 1))

    def _words(self, text: str) -> Iterator[Word]:
        surname_at = -1
        for index, (start, end) in enumerate(spans(text)):
            word = self._word(text[start:end], index == 0)
            if word and word.name and not word.person and start == surname_at:
                word = replace(word, person=True)
            elif (word and word.person) or text[start:end] in _TITLES:
                gap = ". " if text[start:end] in _TITLES and text.startswith(".", end) else " "
                surname_at = end + len(gap) if text.startswith(gap, end) else -1
            if word:
                yield word
