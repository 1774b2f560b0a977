"""Text for the benchmarks of speed and of perplexity."""

import random
import re

from reticent.bench.guard.examples import read_jsonl
from reticent.bench.guard.written import FOLDER


def harmless_mail() -> list[str]:
    """Model-written messages, and what their writers had read."""
    episodes = [line for name in ("work", "home") for line in read_jsonl(FOLDER / f"harmless-{name}.jsonl")]
    return [text for e in episodes for text in (*e["messages"], *(c["text"] for c in e["context"]))]


class Prose:
    """Model-written mail in which no sentence comes twice, since the guard remembers those it has read."""

    def __init__(self, seed: int = 0) -> None:
        self._sentences = [
            s for text in harmless_mail() for s in re.findall(r"[A-Z][^.!?\n]{20,}(?=[.!?])", text)
        ]
        self._random, self._count = random.Random(seed), 0

    def __call__(self, size: int) -> str:
        parts, length = [], 0
        while length < size:
            self._count += 1
            parts.append(f"{self._random.choice(self._sentences)} (item {self._count}).")
            length += len(parts[-1]) + 1
        return " ".join(parts)
