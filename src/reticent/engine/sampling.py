"""Drawing the next token."""

from dataclasses import dataclass

import torch
from torch import Tensor

from reticent.errors import InputError


@dataclass(frozen=True)
class Sampling:
    """How a row draws its tokens. With a seed, its draws do not depend on the rest of the batch."""

    temperature: float = 1.0
    top_k: int | None = None
    top_p: float = 1.0
    seed: int | None = None
    presence_penalty: float = 0.0  # taken once from the logit of each token that the row has drawn
    frequency_penalty: float = 0.0  # taken each time
    bias: tuple[tuple[int, float], ...] = ()  # tokens, and what is added to their logits

    def __post_init__(self) -> None:
        if not (self.temperature >= 0 and 0 < self.top_p <= 1 and (self.top_k is None or self.top_k > 0)):
            raise InputError("sampling needs temperature >= 0, 0 < top_p <= 1 and top_k >= 1")


class Sampler:
    def __init__(self, sampling: Sampling) -> None:
        self._sampling = sampling
        self._drawn: set[int] = set()
        self._offsets = dict(sampling.bias)
        self._generator = torch.Generator()
        if sampling.seed is None:
            self._generator.seed()
        else:
            self._generator.manual_seed(sampling.seed)

    def draw(self, logits: Tensor) -> int:
        """logits: [vocabulary]"""
        sampling, logits = self._sampling, logits.cpu()
        if self._offsets:
            tokens, offsets = list(self._offsets), list(self._offsets.values())
            logits = logits.index_add(0, torch.tensor(tokens), logits.new_tensor(offsets))
        token = self._choose(logits)
        if penalty := sampling.frequency_penalty + sampling.presence_penalty * (token not in self._drawn):
            self._offsets[token] = self._offsets.get(token, 0.0) - penalty
        self._drawn.add(token)
        return token

    def _choose(self, logits: Tensor) -> int:
        sampling = self._sampling
        if sampling.temperature == 0:
            return int(logits.argmax())
        if sampling.top_k is None and sampling.top_p == 1:  # Sorting the vocabulary is most of a draw's cost.
            return self._among(self._chances(logits))
        best, tokens = logits.topk(min(sampling.top_k or len(logits), len(logits)))
        chances = self._chances(best)
        chances[chances.cumsum(0) - chances >= sampling.top_p] = 0
        return int(tokens[self._among(chances)])

    def _chances(self, logits: Tensor) -> Tensor:
        return ((logits.double() - logits.max()) / self._sampling.temperature).softmax(0)

    def _among(self, chances: Tensor) -> int:
        return int(torch.multinomial(chances, 1, generator=self._generator))
