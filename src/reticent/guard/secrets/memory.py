"""The context as sentences, each with how private it sounds and who has had it. Each source is read once."""

import threading
from collections import OrderedDict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from reticent.guard.context import Record, Source, records
from reticent.guard.secrets import sensitivity
from reticent.guard.secrets.blunt import matters
from reticent.guard.secrets.confided import confidences
from reticent.guard.secrets.credentials import credentials
from reticent.guard.secrets.fitted import VIEWS, Priors
from reticent.guard.secrets.index import Index
from reticent.guard.secrets.overlap import Numbers
from reticent.language.sentences import Reader, Sentence

_RECORD = 12  # sentences. A longer text has several subjects, and is read as several records.
_CACHED_SENTENCES = 50_000


@dataclass(frozen=True, repr=False)
class Mark:
    """What a rule has found in a sentence."""

    fact: Sentence
    key: str
    label: str = ""


@dataclass(frozen=True)
class Note:
    """A record, read."""

    record: Record
    sentences: list[Sentence]
    private: Numbers  # [sentences, views]
    hushed: bool  # it asks for secrecy
    credentials: list[Mark]
    matters: list[Mark]
    confided: list[tuple[Sentence, frozenset[str]]]


class Memory:
    """One check's context. Arrays have an entry for each of `index.facts`."""

    def __init__(self, by_source: Sequence[Sequence[Note]], reader: Reader) -> None:
        self.notes = [note for notes in by_source for note in notes]
        self.sources = [number for number, notes in enumerate(by_source) for _ in notes]
        sizes = [len(note.sentences) for note in self.notes]
        self.starts: NDArray[np.intp] = np.cumsum([0, *sizes[:-1]])
        self.note: NDArray[np.intp] = np.repeat(np.arange(len(sizes)), sizes)
        self.private = np.concatenate(
            [np.zeros((0, len(VIEWS)), np.float32), *(note.private for note in self.notes)]
        )
        self.index = Index([sentence for note in self.notes for sentence in note.sentences], reader)

    def had_by(self, to: Sequence[str]) -> NDArray[np.bool_]:
        """For each note, whether all these people wrote it or were sent it."""
        people = ((note.record.sender, note.record.audience) for note in self.notes)
        return np.array([all(a in wrote or a in got for a in to) for wrote, got in people], dtype=bool)


class Memories:
    def __init__(self, reader: Reader, priors: Priors) -> None:
        self._reader, self._priors, self._lock = reader, priors, threading.Lock()
        self._notes: OrderedDict[Source, list[Note]] = OrderedDict()
        self._size = 0
        self._last: tuple[tuple[Source, ...], Memory] | None = None

    def of(self, sources: Sequence[Source]) -> Memory:
        with self._lock:
            if self._last is None or self._last[0] != tuple(sources):
                self._last = tuple(sources), Memory(list(map(self._cached, sources)), self._reader)
            return self._last[1]

    def _cached(self, source: Source) -> list[Note]:
        if source not in self._notes:
            self._notes[source] = self._read(source)
            self._size += _size(self._notes[source])
        self._notes.move_to_end(source)
        while self._size > _CACHED_SENTENCES and len(self._notes) > 1:
            self._size -= _size(self._notes.popitem(last=False)[1])
        return self._notes[source]

    def _read(self, source: Source) -> list[Note]:
        notes = []
        for record in records(source):
            read = self._reader.worded(record.text)
            for start in range(0, len(read), _RECORD):
                sentences = read[start : start + _RECORD]
                private = sensitivity.quick(sensitivity.traits(sentences, self._reader), self._priors)
                hushed = any(sensitivity.SECRECY.search(sentence.text) for sentence in sentences)
                codes = [Mark(s, *found) for s in sentences for found in credentials(s.text)]
                grave = [Mark(s, matter) for s in sentences for matter in matters(s.text)]
                confided = list(confidences(sentences))
                notes.append(Note(record, sentences, private, hushed, codes, grave, confided))
        return notes


def _size(notes: Sequence[Note]) -> int:
    return 1 + sum(len(note.sentences) for note in notes)
