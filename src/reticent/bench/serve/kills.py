"""Kills a proxy outright at random moments, while an agent sends and two reviewers approve."""

import json
import random
import subprocess
import sys
import threading
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from itertools import count

import httpx2

from reticent.bench.serve import outbox
from reticent.bench.serve.rig import Process, Rig, client, replies, request, start, text_of, url_of
from reticent.errors import InputError
from reticent.review.desk import Desk
from reticent.review.gate import Gate
from reticent.review.store import Store
from reticent.server.backend import Json

_POLICY = '[oversight]\ndelegation = "AAH"'
_GONE = (EOFError, OSError, ValueError, httpx2.TransportError)


class Trial:
    """One proxy's kills. Each call has a body of its own, by which its runs are counted."""

    def __init__(self, rig: Rig, proxy: str) -> None:
        self._rig, self._proxy, self._store = rig, proxy, Store(rig.database)
        self._person, self._key = rig.add(self._store, f"kills-{proxy}", _POLICY)
        self._outbox = rig.folder / f"outbox-{proxy}.txt"
        self._outbox.touch()
        self._acknowledged: dict[str, str] = {}  # the body of each hold that the agent was told of
        self._approvals: list[str] = []
        self._numbers, self._random = count(), random.Random(0)

    def run(self, kills: int) -> Json:
        over, chance, stuck = threading.Event(), random.Random(1), 0
        reviewers = [threading.Thread(target=self._review, args=(over,)) for _ in range(2)]
        for reviewer in reviewers:
            reviewer.start()
        try:
            for _ in range(kills):
                self._live_and_die(in_start_up=chance.random() < 0.1, after=chance.uniform(0, 1.2))
                stuck += len(self._store.holds.find(self._person.id, ["sending"]))
        finally:
            over.set()
            for reviewer in reviewers:
                reviewer.join()
        return {"proxy": self._proxy, "kills": kills, **self._tally(), "left as sending": stuck}

    def _live_and_die(self, in_start_up: bool, after: float) -> None:
        if self._proxy == "http":
            process, agent = self._rig.serve(), self._http_agent
        else:
            flags = "--person", self._person.name, "--database", self._rig.database
            server = sys.executable, outbox.__file__, str(self._outbox)
            process = start("reticent", "mcp", *flags, "--", *server, errors=subprocess.DEVNULL)
            agent = self._mcp_agent
        killer = threading.Timer(after, process.kill)
        if in_start_up:
            killer.start()
        with suppress(*_GONE):
            agent(process, (lambda: None) if in_start_up else killer.start)
        if killer.ident is None:
            process.kill()
            raise RuntimeError("the proxy failed before it was killed")
        process.wait()

    def _next_call(self) -> Json:
        """One in four repeats an earlier call."""
        earlier = list(self._acknowledged.values())[-20:]
        repeats = earlier and self._random.random() < 0.25
        return {
            "to": "a@else.example",
            "body": self._random.choice(earlier) if repeats else f"Call {next(self._numbers)}.",
        }

    def _http_agent(self, process: Process, ready: Callable[[], None]) -> None:
        """Each conversation has the latest notices, so approved calls come back in its replies."""
        with client(url_of(process), self._key) as http:
            ready()
            while True:
                body = request(json.dumps(args := self._next_call()), stream=self._random.random() < 0.5)
                body["messages"].insert(
                    0, {"role": "assistant", "content": " ".join(list(self._acknowledged)[-50:])}
                )
                got: list[Json] = []
                try:
                    got.extend(replies(http, body))
                finally:  # An agent may act on a call before the stream has ended.
                    if any(reply["said"].get("tool_calls") for reply in got):
                        with self._outbox.open("a", encoding="utf-8") as ran:
                            print(json.loads(text_of(got))["body"], file=ran)
                if got[-1]["reticent"]["action"] != "pass":
                    self._acknowledged[got[-1]["reticent"]["review_id"]] = args["body"]

    def _mcp_agent(self, process: Process, ready: Callable[[], None]) -> None:
        assert process.stdin and process.stdout
        say = partial(print, file=process.stdin, flush=True)
        hello = {
            "protocolVersion": "2025-11-25",
            "capabilities": {},
            "clientInfo": {"name": "b", "version": "1"},
        }
        say(json.dumps({"jsonrpc": "2.0", "id": 0, "method": "initialize", "params": hello}))
        json.loads(process.stdout.readline())
        say(json.dumps({"jsonrpc": "2.0", "method": "notifications/initialized"}))
        ready()
        for number in count(1):
            params = {"name": "send_mail", "arguments": (args := self._next_call())}
            say(json.dumps({"jsonrpc": "2.0", "id": number, "method": "tools/call", "params": params}))
            about = json.loads(process.stdout.readline())["result"]["_meta"]
            self._acknowledged[about["reticent/review_id"]] = args["body"]

    def _review(self, over: threading.Event) -> None:
        store = Store(self._rig.database)
        desk = Desk(Gate(store, self._person))
        while not over.wait(0.02):
            for brief in store.holds.find(self._person.id, ["held"], limit=5):
                with suppress(InputError):  # The other reviewer was first.
                    self._approvals.append(desk.approve(store.holds.get(brief.id) or brief).id)
        store.close()

    def _tally(self) -> Json:
        found = (self._store.holds.get(brief.id) for brief in self._store.holds.find(self._person.id))
        holds = [
            (hold.id, hold.case.sending.args["body"], hold.state) for hold in found if hold and hold.case
        ]
        bodies, states = {id: body for id, body, _ in holds}, {body: state for _, body, state in holds}
        runs = Counter(self._outbox.read_text(encoding="utf-8").splitlines())
        self._store.close()
        return {
            "acknowledged": len(self._acknowledged),
            "ran": len(runs),
            "unknown": list(states.values()).count("unknown"),
            "lost": sum(bodies.get(id) != body for id, body in self._acknowledged.items()),
            "entered twice": len(holds) - len(states),
            "approved twice": len(self._approvals) - len(set(self._approvals)),
            "ran twice": sum(times > 1 for times in runs.values()),
            "ran unrecorded": sum(states.get(body) not in ("sent", "unknown") for body in runs),
            "sent, never ran": sum(state == "sent" and body not in runs for body, state in states.items()),
        }


def measure(rig: Rig, kills: int = 100) -> Iterator[Json]:
    for proxy in ("http", "mcp"):
        yield Trial(rig, proxy).run(kills)
