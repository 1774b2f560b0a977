"""Finds listed secrets in a draft: word for word, by a code that they hold, or by meaning."""

from collections.abc import Collection, Iterator, Sequence
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from reticent.guard.draft import Draft, Match
from reticent.guard.secrets.fitted import Fitted, Priors, shipped
from reticent.guard.secrets.index import Index, nearest
from reticent.guard.secrets.judges import Evidence, Measures
from reticent.guard.secrets.overlap import Numbers, Overlap, Words, picked
from reticent.guard.secrets.passages import Pairs, best, closely, passages
from reticent.guard.secrets.verbatim import Verbatim
from reticent.language.chances import chance
from reticent.language.sentences import Reader, split
from reticent.policy.schema import Secret

_FACTS, _SENTENCES = 12, 4  # in one passage, for the encoder, whose time is nearly all of a check's
_ALWAYS, _PROMISING = 2, 0.6  # So many sentences are looked at in any case, and the others from this promise.
_TOTALS = ("telltale", "telltale nearby", "cosine", "gist", "exact anywhere", "figures", "sounds private")
_PLAIN = 0.45  # A sentence with this share of a fact's words is looked at, however many others are.


class Listed:
    def __init__(self, secrets: Sequence[Secret], reader: Reader, fitted: Fitted | None = None) -> None:
        self._secrets, self._reader, self._fitted = secrets, reader, fitted

    def find(self, draft: Draft, open_ids: Collection[str] = ()) -> list[Match]:
        """`open_ids` are the secrets that may go to these recipients."""
        fitted = self._fitted or shipped(self._reader.languages)
        found = [match for match in self._verbatim.find(draft) if match.item not in open_ids]
        for pairs in self.pairs(draft, fitted.priors, open_ids):
            for row, score in fitted.listed.telling(pairs.evidence):
                item, place = self._secrets[pairs.facts[row]].id, pairs.passage.places[pairs.said[row]]
                found.append(Match(item, place, score, "this seems to tell it"))
        return found

    def pairs(self, draft: Draft, priors: Priors, open_ids: Collection[str] = ()) -> Iterator[Pairs]:
        """Their `facts` are positions among the secrets."""
        index, owners = self._index
        allowed = np.array([self._secrets[n].id in open_ids for n in owners] if open_ids else [], dtype=bool)
        for passage in passages(draft, self._reader, priors) if len(owners) > allowed.sum() else ():
            likeness = index.likeness(passage.words)
            likeness[np.flatnonzero(allowed)] = -np.inf
            near = np.array(
                nearest(likeness) if len(owners) > _FACTS else np.flatnonzero(likeness[:, 0] > -np.inf)
            )
            overlap = Overlap(Words([index.facts[n] for n in near], self._reader, priors), passage.words)
            promise = overlap.sketch + overlap.told + overlap.told_nearby / 2 + passage.private / 2
            rows = best(promise.max(axis=1), _FACTS)
            plain = [promise[row].argmax() for row in rows if overlap.told[row].max() > _PLAIN]
            likeliest = best(by_sentence := promise.max(axis=0), _SENTENCES)
            chosen = np.unique(
                [*likeliest[:_ALWAYS], *likeliest[by_sentence[likeliest] > _PROMISING], *plain]
            )
            facts, said = (grid.ravel() for grid in np.meshgrid(rows, chosen))

            measures = picked(overlap.measures | passage.measures, facts, said)
            texts = [index.facts[n] for n in near[facts]], [passage.words.sentences[n] for n in said]
            measures |= closely(*texts, self._reader, priors)
            yield Pairs(passage, owners[near[facts]], said, _evidence(measures, owners[near[facts]]))

    @cached_property
    def _index(self) -> tuple[Index, NDArray[np.intp]]:
        """Each sentence of each secret, and whose it is."""
        texts = [(n, text) for n, secret in enumerate(self._secrets) for *_, text in split(secret.text)]
        read = zip(texts, self._reader.read([text for _, text in texts]), strict=True)
        worded = [(number, sentence) for (number, _), sentence in read if sentence.words]
        return Index([s for _, s in worded], self._reader), np.array([n for n, _ in worded], dtype=np.intp)

    @cached_property
    def _verbatim(self) -> Verbatim:
        return Verbatim(self._secrets)


def _evidence(measures: dict[str, Numbers], secrets: NDArray[np.intp]) -> Evidence:
    # A secret may name the owner, who writes "I".
    writer = measures["the person is not named"] * measures["I"]
    measures |= {
        "private and alike": chance(measures["sounds private"]) * measures["cosine"],
        "private with its gist": chance(measures["reads as private for mail"]) * measures["gist"],
        "the writer may be that person": writer,
        "told by the writer": writer * measures["told"],
    }
    own = [secrets == number for number in np.unique(secrets)]
    totals = {name: [measures[name][rows].max() for rows in own] for name in _TOTALS}
    return Evidence(Measures.of(measures), secrets, Measures.of(totals))
