"""How long the review page takes to answer when it has many holds."""

import re
import shutil
import statistics
import time
from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Any

import httpx2

from reticent.bench.review.world import POLICY
from reticent.bench.serve.rig import running, start
from reticent.review.case import case_of
from reticent.review.gate import Gate
from reticent.review.hold import Sending
from reticent.review.store import Store

HOLDS = 10_000
_RUNS = 20
_PAGES = {"queue": "/review", "new holds": "/review/news", "history": "/review/history"}


def fill(gate: Gate, count: int, waiting: int) -> None:
    """With copies of one checked mail, to 200 recipients. The oldest are rejected."""
    store, person, standing = gate.store, gate.person.id, gate.standing
    body = "I am allergic to shellfish. The table is for four."
    sending = Sending(tool="send_mail", args={"to": "book@bistro.example", "body": body})
    case = case_of(standing.policy, sending, standing.judge(sending, ()), ())
    for number in range(count):
        to = f"book@bistro-{number % 200}.example"
        args = {"to": to, "body": f"{body} Booking {number}."}
        copy = replace(case, sending=sending.with_content(args), verdict=replace(case.verdict, to=(to,)))
        hold = store.holds.add(person, "check", copy, 86400)
        store.history.add(person, "check", copy, False, hold.id)
        if number < count - waiting:
            store.holds.move(hold, "rejected")


def measure(folder: Path, waiting: int, count: int = HOLDS) -> Iterator[dict[str, Any]]:
    shutil.copy(POLICY, path := folder / POLICY.name)
    with closing(Store(database := folder / "store.db")) as store:
        person = store.people.add("simulated", path)
        fill(Gate(store, person), count, waiting)
        key = store.people.rekey(person, "reviewer")
    server = start("reticent", "review", "--web", "--port", "0", "--database", str(database))
    with running(server, "Review at ") as url, httpx2.Client(timeout=120, trust_env=False) as http:
        root = httpx2.URL(url)
        [csrf] = re.findall(r'name="csrf" value="(.+?)"', http.get(root.join("/review")).text)
        http.post(root.join("/review/sign-in"), data={"csrf": csrf, "key": key})
        for page, where in _PAGES.items():
            times = []
            for _ in range(_RUNS):
                began = time.perf_counter()
                size = len(http.get(root.join(where)).raise_for_status().content)
                times.append(1000 * (time.perf_counter() - began))
            timing = {"median_ms": statistics.median(times), "slowest_ms": max(times), "kB": size / 1000}
            yield {"holds": count, "waiting": waiting, "page": page} | timing
