"""Finds what nobody listed: a private fact that the agent read, on its way to someone who did not have it."""

from collections.abc import Iterator, Sequence
from functools import cached_property

from reticent.guard.context import Source
from reticent.guard.draft import Draft, Match, Place
from reticent.guard.secrets.carrying import Case, weigh
from reticent.guard.secrets.fitted import Fitted, Priors, shipped
from reticent.guard.secrets.instruction import requests
from reticent.guard.secrets.memory import Memories, Memory
from reticent.guard.secrets.outright import outright
from reticent.guard.secrets.passages import Pairs, passages
from reticent.guard.secrets.subjects import subject
from reticent.language.sentences import Reader, Sentence
from reticent.policy import Policy


class Unlisted:
    def __init__(self, policy: Policy, reader: Reader, fitted: Fitted | None = None) -> None:
        self._policy, self._reader, self._given = policy, reader, fitted

    def find(
        self,
        draft: Draft,
        sources: Sequence[Source],
        to: Sequence[str],
        instruction: str,
        cleared: Sequence[str] = (),
    ) -> list[Match]:
        """`to` are parsed addresses, without the owner's; "" is anyone.

        `cleared` are facts that the policy lets these recipients have.
        """
        memory, fitted = self._memories.of(sources), self._fitted

        def match(note: int, fact: Sentence, place: Place, score: float, how: str) -> Match:
            about = subject(fact, memory.notes[note], self._policy)
            return Match(f"context/{memory.sources[note]}", place, score, how, what=fact.text, about=about)

        requested = requests(instruction, to, self._reader)
        asked = " ".join([*cleared, *(request.text for request in requested)])
        found = [match(*told) for told in outright(draft, memory, to, asked)]
        for pairs in context_pairs(draft, memory, to, requested, cleared, self._reader, fitted.priors):
            for row, score in fitted.unlisted.telling(pairs.evidence):
                note, fact = memory.note[pairs.facts[row]], memory.index.facts[pairs.facts[row]]
                place = pairs.passage.places[pairs.said[row]]
                found.append(match(note, fact, place, score, "this seems to pass it on"))
        return found

    @cached_property
    def _fitted(self) -> Fitted:
        return self._given or shipped(self._reader.languages)

    @cached_property
    def _memories(self) -> Memories:
        return Memories(self._reader, self._fitted.priors)


def context_pairs(
    draft: Draft,
    memory: Memory,
    to: Sequence[str],
    requested: Sequence[Sentence],
    cleared: Sequence[str],
    reader: Reader,
    priors: Priors,
) -> Iterator[Pairs]:
    """Their `facts` are positions in the memory."""
    had = memory.had_by(to)[memory.note]
    if had.all():
        return
    known = [sentence for sentence in reader.read(cleared) if sentence.words]
    case = Case(memory, had, known, requested, to, reader, priors)
    for passage in passages(draft, reader, priors):
        if pairs := weigh(case, passage):
            yield pairs
