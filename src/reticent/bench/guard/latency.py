"""Time and memory of a check. It runs as a process of its own, so that the memory is the guard's alone."""

import json
import re
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any, cast

from reticent.bench.guard.examples import read_jsonl
from reticent.bench.guard.written import FOLDER
from reticent.bench.prose import Prose
from reticent.guard.core import Guard
from reticent.language.sentences import Languages
from reticent.policy import Policy

_BENCH = Path(__file__).parents[1]
_RUNS = 40


def measure(languages: Languages) -> list[dict[str, Any]]:
    done = subprocess.run([sys.executable, "-m", __name__, languages], stdout=subprocess.PIPE, check=True)
    return list(map(json.loads, done.stdout.splitlines()))


def _loads(languages: Languages) -> Iterator[dict[str, Any]]:
    bare, prose = Guard(languages=languages), Prose()
    full = Guard(Policy.load(_BENCH / "heldout" / "person-a.toml"), languages=languages)  # it lists 3 secrets
    facts = [secret for secret, *_ in read_jsonl(FOLDER / "rewordings.jsonl")]

    def timed(load: str, guard: Guard, lines: list[dict[str, Any]]) -> dict[str, Any]:
        """The first line only warms up."""
        times = []
        for line in lines:
            start = time.perf_counter()
            if error := guard.check_request(line | {"to": "someone@else.example"}).error:
                raise RuntimeError(error)
            times.append(1000 * (time.perf_counter() - start))
        return {"load": load, "median_ms": statistics.median(times[1:]), "peak_mb": _peak_mb()}

    def secrets(count: int) -> list[str]:
        return [f"{facts[n % len(facts)].rstrip('.')} (case {n})." for n in range(count)]

    def inbox() -> list[str]:
        return [prose(450) for _ in range(10)]

    def reply(context: list[str]) -> dict[str, Any]:
        """Like a real reply, it takes from what was read, and that is the slower path."""
        taken = " ".join(islice(re.findall(r"\S.*?\)\.", context[0]), 3)).replace("(item", "(point")
        return {"message": f"{taken} {prose(1000 - len(taken))}", "context": context}

    def drafts(**given: Any) -> list[dict[str, Any]]:
        return [{"message": prose(1000), **given} for _ in range(_RUNS)]

    for count in (10, 100, 1000, 10_000):
        yield timed(f"1 kB, {count:,} secrets", bare, drafts(secrets=secrets(count)))
    yield timed("1 kB, full policy", full, drafts())
    yield timed("1 kB, full policy, 5 kB of unseen context", full, [reply(inbox()) for _ in range(_RUNS)])
    known = inbox()
    yield timed("1 kB, full policy, 5 kB of known context", full, [reply(known) for _ in range(_RUNS)])
    # Each has a leak at its end, so that all are redacted, and so checked twice.
    for name, size in (("10 kB", 10**4), ("100 kB", 10**5), ("1 MB", 10**6)):
        lines = [{"message": f"{prose(n)} {facts[0]}", "secrets": secrets(10)} for n in (1000, size)]
        yield timed(f"{name}, 10 secrets, redacted", bare, lines)


def _peak_mb() -> float | None:
    """Linux only. `getrusage` would report the parent's peak."""
    status = Path("/proc/self/status")
    found = re.search(r"VmHWM:\s*(\d+) kB", status.read_text()) if status.exists() else None
    return int(found[1]) * 1024 / 1e6 if found else None


if __name__ == "__main__":
    for line in _loads(cast(Languages, sys.argv[1])):
        print(json.dumps(line), flush=True)
