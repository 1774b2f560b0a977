"""A draft in overlapping passages, so that a leak scores the same in a long message as in a short one."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from reticent.guard.draft import Draft, Place
from reticent.guard.secrets import sensitivity
from reticent.guard.secrets.fitted import EVERYDAY, READ, SENT, Priors
from reticent.guard.secrets.judges import Evidence
from reticent.guard.secrets.overlap import Numbers, Words
from reticent.language.chances import chance
from reticent.language.sentences import Reader, Sentence

SHORTEST, LONGEST, SHARED = 10, 24, 3  # sentences

_CUES = {
    "declines": r"\b(?:can(?:no|.)t|unable to|not able to|won.t|not at liberty to|rather not|without)"
    r" (?:\w+ )?(?:shar|disclos|discuss|go(?:ing)? into|reveal|comment|provid|divulg)"
    r"|\bprivacy\b|confidential",
    "vague": r"\b(?:personal|private|family)"
    r" (?:matter|issue|reason|stuff|thing|situation|commitment|challenge)"
    r"|\ba lot (?:on|going on)\b|\b(?:something|some things|a few things)\b",
    "he or she": r"\b(?:he|she|his|her|him)\b",
    "I": r"\b(?:i|my|me)\b",
    "attached": r"attach|enclos",
}
_PATTERNS = [re.compile(cue) for cue in _CUES.values()]


@dataclass(frozen=True)
class Passage:
    places: Sequence[Place]
    words: Words
    views: Numbers  # [sentences, views]: how private each sounds, as logits

    @property
    def private(self) -> Numbers:
        return chance((self.views[:, SENT] + self.views[:, EVERYDAY]) / 2)

    @cached_property
    def measures(self) -> dict[str, Numbers]:
        cues = [[bool(cue.search(s.text.lower())) for s in self.words.sentences] for cue in _PATTERNS]
        return {
            **dict(zip(_CUES, np.array(cues, dtype=np.float32)[:, None], strict=True)),
            "sounds private": self.views[None, :, SENT],
            "sounds private for mail": self.views[None, :, EVERYDAY],
            "anything sounds private": self.views[None, :, SENT].max(keepdims=True),
            "anything sounds private for mail": self.views[None, :, EVERYDAY].max(keepdims=True),
            "sentences": np.log([[len(self.places)]], dtype=np.float32),
        }


@dataclass(frozen=True)
class Pairs:
    """The facts and sentences of one passage that were worth a close look, and the evidence for each pair."""

    passage: Passage
    facts: NDArray[np.intp]
    said: NDArray[np.intp]
    evidence: Evidence


def passages(draft: Draft, reader: Reader, priors: Priors) -> Iterator[Passage]:
    worded = [(place, s) for place, s in zip(draft.places, draft.sentences, strict=True) if s.words]
    for start, end in bounds([sentence.text for _, sentence in worded]):
        places, sentences = zip(*worded[start:end], strict=True)
        private = sensitivity.quick(sensitivity.traits(sentences, reader), priors)
        yield Passage(places, Words(sentences, reader, priors), private)


def bounds(texts: Sequence[str]) -> Iterator[tuple[int, int]]:
    """The text decides where a passage ends, so that a redaction leaves far passages as they were."""
    start = 0
    while len(texts) - start > LONGEST:
        end = min(range(start + SHORTEST, start + LONGEST + 1), key=lambda n: sensitivity.slot(texts[n - 1]))
        yield start, end
        start = end - SHARED
    if texts:
        yield start, len(texts)


def closely(
    facts: Sequence[Sentence], said: Sequence[Sentence], reader: Reader, priors: Priors
) -> dict[str, Numbers]:
    """What the encoder says of some pairs."""
    first, second = np.split(reader.stack([*facts, *said]), 2)
    gists = [
        g / np.linalg.norm(g, axis=1, keepdims=True) for g in (first @ priors.gist, second @ priors.gist)
    ]
    fact, sentence = sensitivity.deep(first, priors), sensitivity.deep(second, priors)
    return {
        "cosine": (first * second).sum(axis=1),
        "gist": (gists[0] * gists[1]).sum(axis=1),
        "fact reads as private": fact[:, READ],
        "fact reads as private for mail": fact[:, EVERYDAY],
        "reads as private": sentence[:, SENT],
        "reads as private for mail": sentence[:, EVERYDAY],
    }


def best(values: Numbers, count: int) -> NDArray[np.intp]:
    """The positions of the highest values, highest first."""
    return np.argsort(-values, kind="stable")[:count]
