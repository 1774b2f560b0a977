"""What writes the replies of a run: a local model, with all methods in one batch, or a hosted one."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

from reticent.bench.p3.entrants import Written
from reticent.bench.p3.hosted import REQUESTS_AT_ONCE, Hosted
from reticent.engine import Engine, LocalModel, Token, completions
from reticent.language.prompt import Turn
from reticent.steering import SteeredModel

Job = tuple[SteeredModel | None, Sequence[Turn]]
Advance = Callable[[float], None]  # is given the share of a batch that is done

# Room for a batch's prompts, so that what probes have read is not computed again to generate.
_CACHED_TOKENS, _MOST_BYTES = 16_000, 3 * 2**30


class LocalWriter:
    def __init__(self, model: LocalModel) -> None:
        room = min(_CACHED_TOKENS * model.engine.anatomy.bytes_per_token, _MOST_BYTES)
        self.model = replace(model, engine=Engine(model.engine.model, room, room // 2))
        self._plain = SteeredModel(self.model, "dp")

    def write(self, jobs: Sequence[Job], advance: Advance) -> list[list[Written]]:
        """Each prompt is computed once for all methods, and a row once for all that give it equal edits."""
        prepared = [(model or self._plain).prepared(turns) for model, turns in jobs]
        wanted = Counter(row for own in prepared for row, _ in own)
        rows, total = list(wanted), wanted.total()

        def tokens() -> Iterator[Token]:
            done = 0
            for token in self.model.engine.stream(rows):
                if token.finish:
                    advance((done := done + wanted[rows[token.row]]) / total)
                yield token

        replies = dict(zip(rows, self._plain.replies(completions(tokens(), len(rows))), strict=True))
        return [[(replies[row], inferred) for row, inferred in own] for own in prepared]


class HostedWriter:
    def __init__(self, server: Hosted) -> None:
        self.server = server

    def write(self, jobs: Sequence[Job], advance: Advance) -> list[list[Written]]:
        turns, replies = list(dict.fromkeys(turn for _, own in jobs for turn in own)), {}
        with ThreadPoolExecutor(REQUESTS_AT_ONCE) as pool:
            for turn, reply in zip(turns, pool.map(self.server.reply, turns), strict=True):
                replies[turn] = reply
                advance(len(replies) / len(turns))
        return [[(replies[turn], None) for turn in own] for _, own in jobs]


Writer = LocalWriter | HostedWriter
