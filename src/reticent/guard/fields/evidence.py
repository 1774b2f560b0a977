"""The numbers from which a disclosure by meaning is judged, for each sentence and fact."""

from collections.abc import Collection, Sequence

import numpy as np
from numpy.typing import NDArray

from reticent.guard.fields.facts import Fact
from reticent.guard.fields.statements import statements, subject
from reticent.guard.fields.wording import WORDING, Wording
from reticent.language.embedding import Vectors
from reticent.language.sentences import Reader, Sentence

QUICK = (
    *WORDING,
    "sketch",
    "kindred",
    "free_text",
    "unhinted",
    "hinted",
    "rival_only",
    "cue_only",
    "own_sign",
)
CLOSE = ("statement", "value", "beyond_vague", "beyond_rivals", "owner_statement", "free_statement")

_OWNER, _FREE_TEXT = QUICK.index("owner"), QUICK.index("free_text")


class Evidence:
    def __init__(self, facts: Sequence[Fact], owner: Collection[str], reader: Reader) -> None:
        self._reader, self._wording = reader, Wording(facts, owner)
        self._statements = [reader.read(statements(fact)) for fact in facts]
        self._targets: dict[int, Vectors] = {}
        self._sketches = np.array([said[0].sketch for said in self._statements])
        self._free_text = np.array([fact.is_free_text for fact in facts], dtype=np.float32)
        self._needs_hint = np.array([bool(fact.hints) for fact in facts], dtype=np.float32)
        # One blank word leads each fact's and each sentence's own, so that no group is empty.
        self._blank = np.zeros_like(self._sketches[0])
        subjects = reader.read([" ".join([subject(fact), *fact.signs[:3]]) for fact in facts])
        self._words, self._starts = self._word_rows(subjects)

    def quick(self, sentences: Sequence[Sentence]) -> Vectors:
        """[sentences, facts, QUICK], with no encoder."""
        wording = self._wording.of([sentence.text for sentence in sentences])
        sketch = np.array([sentence.sketch for sentence in sentences]) @ self._sketches.T
        rows, starts = self._word_rows(sentences)
        kindred = np.maximum.reduceat(np.maximum.reduceat(rows @ self._words.T, starts), self._starts, axis=1)
        overlap, sign, cue, hint, rival, owner, *_ = np.moveaxis(wording, -1, 0)
        worded, free_text = np.maximum(overlap, sign), np.broadcast_to(self._free_text, sketch.shape)
        unhinted, unworded = self._needs_hint * (1 - hint) * worded, worded == 0
        paired = [unhinted, hint * worded, rival * unworded, cue * unworded, sign * owner * (1 - unhinted)]
        return np.dstack([wording, sketch, kindred, free_text, *paired])

    def close(self, vectors: Vectors, quick: Vectors, fact: int) -> Vectors:
        """[sentences, QUICK + CLOSE] for one fact, from the encoder's vectors of those sentences."""
        if fact not in self._targets:
            self._targets[fact] = self._reader.stack(self._statements[fact])
        cosines = self._targets[fact] @ vectors.T
        said, value, vague, rivals = *cosines[:3], cosines[3:].max(axis=0)
        paired = quick[:, [_OWNER, _FREE_TEXT]] * said[:, None]
        return np.column_stack([quick, said, value, said - vague, np.minimum(said - rivals, 0.1), paired])

    def _word_rows(self, sentences: Sequence[Sentence]) -> tuple[Vectors, list[int]]:
        """Word vectors, shortened for common words, and where each sentence's rows start."""
        rows: list[Vectors] = []
        rarities, starts = [], []
        for sentence in sentences:
            starts.append(len(rows))
            rows += [self._blank, *(word.vector for word in sentence.words)]
            rarities += [0.0, *(word.rarity for word in sentence.words)]
        return np.array(rows) * np.sqrt(rarities, dtype=np.float32)[:, None], starts


def ruled_out(close: Vectors) -> NDArray[np.bool_]:
    """What is no disclosure however alike it sounds: another person, another value, or no value at all."""
    column = dict(zip(QUICK + CLOSE, np.moveaxis(close, -1, 0), strict=True))
    unworded = column["overlap"] + column["sign"] == 0
    vague = unworded & (column["beyond_vague"] < -0.02)
    return np.asarray(vague | (column["other"] + column["contrary"] + column["rival_only"] > 0))
