"""Narrows thousands of facts to the few that a passage could be telling."""

from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np

from reticent.guard.secrets.overlap import Numbers, Words
from reticent.language.sentences import Reader, Sentence

_NEAREST = 3  # facts for each sentence, by meaning
_FEW = 4  # A word that more facts have than this singles none of them out.


class Index:
    def __init__(self, facts: Sequence[Sentence], reader: Reader) -> None:
        self.facts, self._sketches = facts, reader.sketches(facts)
        counts = Counter(word.root for fact in facts for word in fact.words)
        self._by_root: dict[str, list[int]] = defaultdict(list)
        for number, fact in enumerate(facts):
            for word in fact.words:
                if counts[word.root] <= _FEW and (word.name or word.rarity > 0.7):
                    self._by_root[word.root].append(number)

    def likeness(self, said: Words) -> Numbers:
        """[facts, sentences]. A rare word in common tells apart facts that mean nearly the same."""
        likeness: Numbers = self._sketches @ said.sketches.T
        for column, sentence in enumerate(said.sentences):
            for word in sentence.words:
                for number in self._by_root.get(word.root, ()):
                    likeness[number, column] += 0.1
        return likeness


def nearest(likeness: Numbers) -> list[int]:
    """The facts that some sentence is most like, in order. One with a likeness of minus infinity is none."""
    count = min(_NEAREST, len(likeness))
    found = np.unique(np.argpartition(-likeness.T, count - 1, axis=1)[:, :count])
    return [int(number) for number in found if likeness[number, 0] > -np.inf]
