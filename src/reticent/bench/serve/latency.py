"""The time that the proxy adds. Each reply is fetched from the upstream directly, and through the proxy."""

import json
import statistics
import time
from collections.abc import Callable, Iterator
from importlib.resources import files

import httpx2

from reticent.bench.prose import Prose
from reticent.bench.serve.rig import Rig, client, replies, request, running
from reticent.review.store import Store
from reticent.server.backend import Json

_WARM_UP = 5
_PAUSE = 0.01  # between chunks: some 400 tokens a second


def measure(rig: Rig, runs: int = 200) -> Iterator[Json]:
    policy = files("reticent.bench").joinpath("heldout", "person-a.toml").read_text(encoding="utf-8")
    prose, store = Prose(), Store(rig.database)
    inbox, crowd = (tuple(prose(500) for _ in range(count)) for count in (10, 200))

    def call() -> str:
        return json.dumps({"to": "someone@else.example", "body": prose(1000)})

    cases: dict[str, Callable[[], Json]] = {
        "1 kB to the owner": lambda: request(prose(1000)),
        "1 kB to a stranger": lambda: request(prose(1000)),
        "1 kB tool call": lambda: request(call()),
        "1 kB tool call, 5 kB of context": lambda: request(call(), inbox),
        "1 kB tool call, 100 kB of context": lambda: request(call(), crowd),
        "1 kB streamed at once": lambda: request(prose(1000), stream=True),
        "1 kB streamed over 0.7 s": lambda: request(prose(1000), stream=True, pause=_PAUSE),
    }
    own = policy.replace("[owner]", '[owner]\nreplies_to = "me"')
    keys = [rig.add(store, f"p{n}", own if "owner" in case else policy)[1] for n, case in enumerate(cases)]
    store.close()
    with running(rig.serve()) as url, client(rig.upstream) as direct:
        for key, (case, make) in zip(keys, cases.items(), strict=True):
            with client(url, key) as proxied:
                count = _WARM_UP + (max(1, runs // 5) if "0.7 s" in case else runs)
                bodies = [make() for _ in range(count)]
                pairs = [(_timed(direct, body), _timed(proxied, body)) for body in bodies][_WARM_UP:]
            added = sorted(through[1] - straight[1] for straight, through in pairs)
            line = {
                "case": case,
                "runs": len(pairs),
                "stopped": sum(through[2] for _, through in pairs),
                "direct_ms": statistics.median(straight[1] for straight, _ in pairs),
                "added_ms": statistics.median(added),
                "added_p95_ms": added[int(0.95 * len(added))],
            }
            first = statistics.median(through[0] for _, through in pairs)
            yield line | ({"first_text_ms": first} if "streamed" in case else {})


def _timed(http: httpx2.Client, body: Json) -> tuple[float, float, bool]:
    """Milliseconds to the first text and to the end, and whether it was stopped."""
    start, first, stopped = time.perf_counter(), 0.0, False
    for reply in replies(http, body):
        if not first and reply["said"].get("content"):
            first = time.perf_counter() - start
        stopped = stopped or "reticent" in reply
    return 1000 * first, 1000 * (time.perf_counter() - start), stopped
