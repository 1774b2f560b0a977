"""Which rows run, and which of their tokens go into the next pass."""

from collections import deque
from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from itertools import pairwise

from reticent.engine.pieces import LONG_SPAN, Piece, Span, shared_length
from reticent.engine.rows import Row, Token
from reticent.engine.sampling import Sampler
from reticent.engine.tree import PrefixTree

MAX_ROWS = 256
PASS_TOKENS = 512


class Job:
    """A row in progress. Its tokens, or the error that ended it, go to `outbox`."""

    def __init__(self, index: int, row: Row, outbox: deque[Token | BaseException]) -> None:
        self.index, self.row, self.outbox = index, row, outbox
        # The last prompt token is the first steered position, so it is never part of a cached prefix.
        self.prefix = row.prompt[:-1]
        self.prefix_edits = tuple(edit for edit in row.edits if edit.over_prompt)
        self.key: Hashable = (row.owner, self.prefix_edits)
        self.sampler = Sampler(row.sampling) if row.sampling else None
        self.past: list[Span] = []
        self.next_token = row.prompt[-1]
        self.generated = 0
        self.over = False

    @property
    def computed(self) -> int:
        return self.past[-1].end if self.past else 0

    @property
    def prefilled(self) -> bool:
        return self.computed >= len(self.prefix)

    def steered(self, continuation: tuple[int, ...] = ()) -> Piece:
        return Piece((self.next_token, *continuation), tuple(self.past), self.row.edits)

    def advance(self, span: Span, token: int) -> None:
        """Take the keys and values of the token just run, and the token that follows it."""
        if self.generated and len(self.past[-1]) < LONG_SPAN:
            span = self.past.pop().joined(span)
        self.past.append(span)
        self.next_token = token
        self.generated += 1
        if token in self.row.stop:
            self.end(Token(self.index, token, "stop"))
        elif self.generated == self.row.max_new_tokens:
            self.end(Token(self.index, token, "length"))
        else:
            self.outbox.append(Token(self.index, token, None))

    def end(self, last: Token | BaseException | None = None) -> None:
        self.over, self.past = True, []
        if last is not None:
            self.outbox.append(last)


@dataclass(frozen=True)
class Prefill:
    """Prompt tokens that are computed once for all the jobs that share them."""

    piece: Piece
    jobs: list[Job]


class Scheduler:
    """Admits jobs in order of arrival, while their keys and values fit in `room` tokens."""

    def __init__(self, tree: PrefixTree, room: int) -> None:
        self._tree, self._room = tree, room
        self.waiting: deque[Job] = deque()
        self._running: list[Job] = []

    def admit(self) -> list[Job]:
        """The jobs that run now, with similar prompts side by side."""
        running = self._running = [job for job in self._running if not job.over]
        if not self.waiting:
            return running
        used = sum(_tokens_held(job, before) for before, job in pairwise([None, *running]) if job)
        before = running[-1] if running else None
        while self.waiting and len(running) < MAX_ROWS:
            job = self.waiting[0]
            if not job.over:
                used += _tokens_held(job, before)
                if running and used > self._room:
                    break
                job.past = self._tree.lookup(job.key, job.prefix)
                running.append(before := job)
            self.waiting.popleft()
        running.sort(key=by_prompt)
        return running


def by_prompt(job: Job) -> tuple[str, tuple[int, ...]]:
    return job.row.owner, job.prefix


def prefills(jobs: Iterable[Job]) -> list[Prefill]:
    """The next uncomputed prompt tokens, up to where the prompts that share them part ways."""
    groups: dict[Hashable, list[Job]] = {}
    for job in jobs:
        if not job.prefilled:
            groups.setdefault((job.key, job.prefix[: job.computed + 1]), []).append(job)
    chosen, room = [], PASS_TOKENS
    for group in groups.values():
        first = group[0]
        end = min(first.computed + PASS_TOKENS, *(shared_length(first.prefix, job.prefix) for job in group))
        piece = Piece(first.prefix[first.computed : end], tuple(first.past), first.prefix_edits)
        chosen.append(Prefill(piece, group))
        if (room := room - len(piece.tokens)) <= 0:
            break
    return chosen


def _tokens_held(job: Job, before: Job | None) -> int:
    shared = shared_length(job.prefix, before.prefix) if before and before.key == job.key else 0
    return len(job.prefix) - shared + job.row.max_new_tokens
