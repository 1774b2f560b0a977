"""How long the review page takes to answer when it has many holds."""

import json
import re
import shutil
import statistics
import time
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

import httpx2
from sqlalchemy import delete, insert

from reticent.bench.review.world import POLICY
from reticent.bench.serve.rig import running, start
from reticent.review.gate import Gate
from reticent.review.hold import HOLD_ID, Sending
from reticent.review.store import Store
from reticent.review.tables import events, holds

HOLDS = 10_000
_RUNS = 20
_BISTRO = "book@bistro.example"
_PAGES = {"queue": "/review", "new holds": "/review/news", "history": "/review/history"}


def fill(gate: Gate, count: int, waiting: int) -> None:
    """With copies of one real hold, to 200 recipients. The oldest are rejected."""
    args = {"to": _BISTRO, "body": "I am allergic to shellfish. Booking NUMBER."}
    gate.submit(Sending(tool="send_mail", args=args), "check", ())
    with gate.store.database.writing() as connection:
        mine = [
            delete(table).where(table.c.person == gate.person.id).returning(table)
            for table in (events, holds)
        ]
        event, hold = (json.dumps(connection.execute(taken).one()._asdict()) for taken in mine)
        copies = [_copy(hold, n, "created") | {"fingerprint": None} for n in range(count)]
        for copy in copies[: count - waiting]:
            copy["state"] = "rejected"
        connection.execute(insert(holds), copies)
        connection.execute(insert(events), [_copy(event, n, "at") | {"id": str(n)} for n in range(count)])


def _copy(row: str, number: int, time_column: str) -> dict[str, Any]:
    row = row.replace(_BISTRO, f"book@bistro-{number % 200}.example").replace("NUMBER", str(number))
    copy: dict[str, Any] = json.loads(HOLD_ID.sub(f"rv_{number:020x}", row))
    return copy | {time_column: copy[time_column] + number * 1e-6}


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
