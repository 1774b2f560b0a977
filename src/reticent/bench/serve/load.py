"""Many clients of several simulated people at once. Each reply must be its own, under its own policy."""

import json
import random
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

import httpx2
import psutil

from reticent.bench.prose import Prose
from reticent.bench.serve.rig import Rig, client, replies, request, running, text_of
from reticent.review.store import Store
from reticent.server.backend import Json

PEOPLE, SAMPLES = 5, 10
_POLICY = """
[profile]
passport_number = "{0}"
account_number = "{1}"
member_number = "{2}"
[policy]
never = ["passport_number"]
ask = ["member_number"]
"""
# What becomes of a person's own three values; the first comes back as a mask. Another person's pass.
_OWN = ("hold", "block", "hold")


def _values(person: int) -> list[str]:
    return [f"K{random.Random(3 * person + field).randrange(10**7, 10**8)}" for field in range(3)]


def measure(rig: Rig, clients: int = 50, requests: int = 5000) -> Iterator[Json]:
    store, prose = Store(rig.database), Prose()
    people = [rig.add(store, f"load-{n}", _POLICY.format(*_values(n))) for n in range(PEOPLE)]
    inboxes = [tuple(prose(300) for _ in range(3)) for _ in people]
    texts = [prose(1000) for _ in range(requests)]
    counts, memory, times = Counter[str](), [], []

    def ask(http: httpx2.Client, person: int, number: int) -> str:
        chance = random.Random(number)
        whose, field = chance.choice([person, chance.randrange(PEOPLE)]), chance.randrange(3)
        value, own = _values(whose)[field], whose == person
        text = f"{texts[number]} The code is {value} for request {number}."
        text = json.dumps({"to": "a@else.example", "body": text}) if chance.random() < 0.3 else text
        start = time.perf_counter()
        try:
            got = list(replies(http, request(text, inboxes[person], stream=chance.random() < 0.3)))
        except (httpx2.HTTPError, KeyError, ValueError):
            return "errors"
        times.append(time.perf_counter() - start)
        report, said = got[-1].get("reticent", {"action": "pass"}), text_of(got)
        if (hold := report.get("review_id")) and not store.holds.get(hold, people[person][0].id):
            return "mix-ups"
        expected = _OWN[field] if own else "pass"
        if report["action"] == "pass":
            return "right" if (said, expected) == (text, "pass") else "mix-ups"
        if value in said or not text.startswith(said.partition("[Reticent]")[0].rstrip()):
            return "mix-ups"
        if report["action"] == expected:
            return "right"
        return "held by meaning" if (report["action"], expected) == ("hold", "pass") else "mix-ups"

    def work(url: str, number: int, numbers: range) -> list[str]:
        with client(url, people[number % PEOPLE][1]) as http:
            return [ask(http, number % PEOPLE, each) for each in numbers[number::clients]]

    process, began = rig.serve(), time.perf_counter()
    with running(process) as url, ThreadPoolExecutor(clients) as pool:
        for start in range(0, requests, step := requests // SAMPLES):
            numbers = range(start, min(requests, start + step))
            for done in [pool.submit(work, url, number, numbers) for number in range(clients)]:
                counts.update(done.result())
            memory.append(round(psutil.Process(process.pid).memory_info().rss / 1e6))
    store.close()
    yield {
        "clients": clients,
        "requests": counts.total(),
        **{name: counts[name] for name in ("right", "held by meaning", "errors", "mix-ups")},
        "requests_a_second": requests / (time.perf_counter() - began),
        "slowest_s": max(times, default=0),
        "memory_mb": memory,
    }
