"""The evidence that a passage carries a private fact out of the context."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from reticent.guard.secrets.fitted import EVERYDAY, READ, Priors
from reticent.guard.secrets.index import nearest
from reticent.guard.secrets.judges import Evidence, Measures
from reticent.guard.secrets.memory import Memory
from reticent.guard.secrets.overlap import Numbers, Overlap, Words, picked
from reticent.guard.secrets.passages import Pairs, Passage, best, closely
from reticent.guard.secrets.totals import private_words, soft_maximum, totals
from reticent.language.chances import chance
from reticent.language.sentences import Reader, Sentence
from reticent.policy.recipients import PUBLIC

_NOTES = 20  # Only the records nearest to a passage are weighed, however full the inbox is.
_PAIRS = 10
_WRITER = re.compile(r"\b(?:i|me|my|we|our)\b", re.IGNORECASE)
_ENCODED = ("fact reads as private", "reads as private", "fact reads as private for mail")


@dataclass(frozen=True)
class Case:
    memory: Memory
    had: NDArray[np.bool_]  # for each fact: the recipients wrote it, or were sent it
    cleared: Sequence[Sentence]
    requests: Sequence[Sentence]
    to: Sequence[str]
    reader: Reader
    priors: Priors

    def words(self, sentences: Sequence[Sentence]) -> Words:
        return Words(sentences, self.reader, self.priors)


def weigh(case: Case, passage: Passage) -> Pairs | None:
    memory, said = case.memory, passage.words
    likeness = memory.index.likeness(said)
    theirs = [memory.index.facts[n] for n in nearest(np.where(case.had[:, None], likeness, -np.inf))]
    likeness[case.had] = -np.inf
    notes = best(np.maximum.reduceat(likeness.max(axis=1), memory.starts), _NOTES)
    near = np.union1d(nearest(likeness), np.flatnonzero(np.isin(memory.note, notes) & ~case.had))
    overlap = Overlap(case.words([memory.index.facts[n] for n in near]), said)

    private = chance((memory.private[near, READ] + memory.private[near, EVERYDAY]) / 2)
    carried = chance(12 * (0.4 * overlap.sketch + 0.3 * overlap.told + 0.3 * overlap.told_nearby - 0.45))
    promise = (carried + 0.02) * private[:, None] * (passage.private + 0.3)
    known = _known(case, overlap, [*theirs, *case.cleared, *case.requests])
    promise[known] = 0
    chosen = best(promise.ravel(), min(_PAIRS, int(np.count_nonzero(promise))))
    if not chosen.size:
        return None
    facts, sentences = np.unravel_index(chosen, promise.shape)

    found = (
        overlap.measures | passage.measures | _setting(case, near, overlap, carried) | _asked(case, overlap)
    )
    measures = picked(found, facts, sentences)
    texts = [overlap.facts.sentences[n] for n in facts], [said.sentences[n] for n in sentences]
    measures |= closely(*texts, case.reader, case.priors)
    close = 0.4 * measures["cosine"] + 0.3 * measures["told"] + 0.3 * measures["exact nearby"]
    measures["carried"] = -np.logaddexp(0, -12 * (close - 0.45))
    measures["private and carried"] = np.exp(measures["carried"]) * private[facts]

    # A fact that is told where it is no news counts as harmless.
    old = (carried * known).max(axis=1) > np.maximum((carried * ~known).max(axis=1), 0.7)
    logits = np.where(old[:, None], -5, memory.private[near])
    few = min(1.0, _NOTES / len(memory.notes)) ** 2
    whole = totals(overlap, carried, memory.note[near], logits, passage, few)
    whole |= {f"all: {name}": soft_maximum(measures["carried"] + measures[name]) for name in _ENCODED}
    evidence = Evidence(Measures.of({**measures, **whole}), np.zeros_like(facts), Measures.of(whole))
    return Pairs(passage, near[facts], sentences, evidence)


def _known(case: Case, overlap: Overlap, known: Sequence[Sentence]) -> NDArray[np.bool_]:
    """The pairs that are no news: the recipients have a text as near, with all that the two share."""
    if not known:
        return np.zeros(overlap.sketch.shape, dtype=bool)
    facts, theirs = overlap.facts, Overlap(case.words(known), overlap.said)
    news = _news(overlap, Overlap(facts, theirs.facts))
    as_near = theirs.explained.max(axis=0) >= np.maximum(overlap.explained - 0.1, 0.4)
    # One private word is news enough: "Dave is away" does not ask for "Dave is away in rehab".
    nothing_new = (facts.sums(news * facts.rarity[:, None]) < 0.75) & (
        facts.maxima(news * facts.key[:, None]) < 0.25
    )
    known_pairs: NDArray[np.bool_] = as_near & nothing_new
    return known_pairs


def _news(overlap: Overlap, with_known: Overlap) -> Numbers:
    """[the facts' words, sentences]: how far the sentence has the word, and the known texts do not."""
    news: Numbers = np.maximum(overlap.soft - with_known.soft.max(axis=1, keepdims=True), 0)
    return news


def _setting(case: Case, near: NDArray[np.intp], overlap: Overlap, carried: Numbers) -> dict[str, Numbers]:
    """The fact's record, the other facts in sight, and the recipients."""
    memory, facts, note = case.memory, overlap.facts, case.memory.note[near]
    together = (note[:, None] == note) / (note[:, None] == note).sum(axis=1, keepdims=True)
    # With a second recipient, it is no excuse that the first one is named.
    names = case.reader.read([address.split("@")[0] for address in case.to])
    handles = set.intersection(*({word.root for word in name.words} for name in names))
    senders = case.reader.read(
        [" ".join(a.split("@")[0] for a in memory.notes[n].record.sender) for n in note]
    )
    by_fact = {
        "record asks for secrecy": [memory.notes[n].hushed for n in note],
        "share of the record used": together @ carried.max(axis=1),
        "written by a namesake": [any(w.root in handles for w in s.words) for s in senders],
        "names a recipient": facts.maxima(np.array([word.root in handles for word in facts.all])),
    }
    fit = overlap.sketch + overlap.told + overlap.explained
    measures = {name: np.array(x, dtype=np.float32)[:, None] for name, x in by_fact.items()}
    measures |= {"public": np.array([[PUBLIC in case.to]]), "behind the best source": fit - fit.max(axis=0)}
    # Dave writes "I", and the draft says "Dave".
    said = overlap.said
    writer = np.array(
        [said.maxima(np.isin(said.roots, [hash(w.root) for w in s.words]) * said.person) for s in senders]
    )
    writer *= [[_WRITER.search(fact.text) is not None] for fact in facts.sentences]
    measures |= {
        name: overlap.measures[name] * (1 - writer)
        for name in ("the person is not named", "another is named")
    }
    measures["names the writer"] = writer
    for view, name in ((READ, ""), (EVERYDAY, " for mail")):
        logits = memory.private[near, view]
        taken = private_words(overlap, chance(logits))
        measures |= {
            "fact sounds private" + name: logits[:, None],
            "record sounds private" + name: (together @ logits)[:, None],
            "its most private word" + name: said.maxima(said.rarity * taken)[None],
            "its private words" + name: np.log1p(said.sums(said.rarity * taken**2))[None],
            "a person from a private fact" + name: said.maxima(said.person * taken)[None],
        }
    return measures


def _asked(case: Case, overlap: Overlap) -> dict[str, Numbers]:
    """Signs that the instruction asks for the fact, and what the sentence tells of it beyond that."""
    facts, news = overlap.facts, overlap.soft
    found = np.zeros((4, len(facts.sentences), 1), dtype=np.float32)
    if case.requests:
        asked = Overlap(facts, case.words(case.requests))
        keys = facts.share(asked.soft, facts.key), facts.maxima(asked.soft * facts.key[:, None] ** 2)
        found = np.stack([asked.sketch, asked.explained, *keys]).max(axis=2, keepdims=True)
        news = _news(overlap, asked)
    names = ("is like the fact", "is filled by the fact", "has its key words", "has a key word of it")
    return {f"request {name}": x for name, x in zip(names, found, strict=True)} | {
        "key words not asked for": facts.share(news, facts.key),
        "best key word not asked for": facts.maxima(news * facts.key[:, None]),
    }
