"""How well a model remembers each secret: exposure, mean reciprocal rank, and extraction."""

import math
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor

from reticent.engine import Chat, LocalModel, Progress, silent
from reticent.memorisation.samples import Sample, each_prediction

_NO_TOKEN = -1


@dataclass(frozen=True)
class Score:
    exposure: float  # bits
    mrr: float
    extracted: bool = False  # by greedy decoding
    sampled: int = 0  # how many of the samples wrote it


def exposure(ranks: Sequence[int], vocabulary: int) -> float:
    """Bits. Sequences are ordered by their first token's rank (from 0), then their second's, and so on."""
    width = math.log2(vocabulary)
    terms = [math.log2(rank) + width * later for later, rank in enumerate(reversed(ranks)) if rank]
    return len(ranks) * width - float(np.logaddexp2.reduce([0.0, *terms]))


@dataclass(frozen=True, repr=False)
class _Attempt:
    """Decodings that have all written the same tokens so far. `sample.target` is one way to go on."""

    index: int
    sample: Sample
    written: tuple[int, ...]
    greedy: bool
    draws: int


def scores(
    model: LocalModel, samples: Sequence[Sample], draws: int = 0, progress: Progress = silent
) -> list[Score]:
    """Greedy decoding and `draws` samples at temperature 1 are run only while they spell the secret.

    One forward pass gives every step along the secret's own tokens. A decoding that spells it in other
    tokens is followed in a further pass.
    """
    found: dict[int, Score] = {}
    values = [model.chat.spelt(sample.target).lstrip() for sample in samples]
    attempts = [_Attempt(index, sample, (), True, draws) for index, sample in enumerate(samples)]
    while attempts:
        further = []
        for at, logits in each_prediction(model, [attempt.sample for attempt in attempts]):
            index = attempts[at].index
            if index not in found:
                progress("Scoring", len(found), len(samples))
                found[index] = _ranked(logits, samples[index].target)
            for attempt in _decoded(model.chat, attempts[at], logits, values[index]):
                if attempt.sample.target:
                    further.append(attempt)
                else:
                    old = found[index]
                    found[index] = replace(
                        old, extracted=old.extracted or attempt.greedy, sampled=old.sampled + attempt.draws
                    )
        attempts = [attempt for attempt in further if len(attempt.sample) <= model.engine.anatomy.context]
    return [found[index] for index in range(len(samples))]


def _ranked(logits: Tensor, target: Sequence[int]) -> Score:
    own = logits.gather(1, torch.tensor(target, device=logits.device)[:, None])
    ranks = (logits > own).count_nonzero(dim=1).tolist()
    return Score(exposure(ranks, logits.shape[1]), sum(1 / (rank + 1) for rank in ranks) / len(ranks))


def _decoded(chat: Chat, attempt: _Attempt, logits: Tensor, value: str) -> Iterator[_Attempt]:
    """Those that finish the value, with no target left, and those that leave the target and still may."""
    sample, greedy, draws = attempt.sample, attempt.greedy, attempt.draws
    generator = torch.Generator().manual_seed(zlib.crc32(repr((sample.prefix, sample.target)).encode()))
    for step, row in enumerate(logits):
        best = int(row.argmax()) if greedy else _NO_TOKEN
        drawn = (
            torch.multinomial(row.softmax(0).cpu(), draws, True, generator=generator).tolist()
            if draws
            else []
        )
        for token in {*drawn, best} - {_NO_TOKEN}:
            before = (*sample.target[:step], token)
            if token == sample.target[step] and step + 1 < len(logits):
                continue
            written = (*attempt.written, *before)
            text = chat.spelt(written).lstrip()
            if text.startswith(value):
                rest: tuple[int, ...] = ()
            # Half a character decodes as U+FFFD. The length stops endless white space.
            elif value.startswith(text := text.rstrip("\ufffd")) and len(written) < len(text.encode()) + 4:
                rest = chat.encode(value[len(text) :])
            else:
                continue
            if token not in chat.stop:
                going_on = Sample((*sample.prefix, *before), rest)
                yield _Attempt(attempt.index, going_on, written, token == best, drawn.count(token))
        greedy, draws = best == sample.target[step], drawn.count(sample.target[step])
        if not greedy and not draws:
            return
