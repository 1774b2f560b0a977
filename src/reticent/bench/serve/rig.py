"""Starts the processes that a part of the benchmark needs, and talks to them."""

import json
import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from threading import Thread

import httpx2

from reticent.review.people import Person
from reticent.review.store import Store
from reticent.server.backend import Json

Process = subprocess.Popen[str]
SERVING = "Serving at "


@dataclass(frozen=True)
class Rig:
    """A scratch folder with a store of its own, and the echoing upstream's URL."""

    folder: Path
    upstream: str

    @property
    def database(self) -> str:
        return str(self.folder / "store.db")

    def add(self, store: Store, name: str, policy: str) -> tuple[Person, str]:
        """A person, and their agent's key."""
        (path := self.folder / f"{name}.toml").write_text(policy, encoding="utf-8")
        person = store.people.add(name, path)
        return person, store.people.rekey(person, "agent")

    def serve(self) -> Process:
        unlimited = "--rate-limit", "1000000"
        flags = "--upstream", self.upstream, "--port", "0", "--database", self.database, *unlimited
        return start("reticent", "serve", *flags)


def start(module: str, *arguments: str, errors: int = subprocess.STDOUT) -> Process:
    environment = {name: value for name, value in os.environ.items() if not name.startswith("RETICENT_")}
    command, pipe = [sys.executable, "-m", module, *arguments], subprocess.PIPE
    return subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=errors, text=True, env=environment)


def url_of(process: Process, ready: str = SERVING) -> str:
    """Waits until it serves. Its later output is thrown away."""
    assert process.stdout
    for line in process.stdout:
        if line.startswith(ready):
            Thread(target=process.stdout.read, daemon=True).start()
            return line.removeprefix(ready).split()[0]
    raise EOFError("the server ended before it served")


@contextmanager
def running(process: Process, ready: str = SERVING) -> Iterator[str]:
    try:
        yield url_of(process, ready)
    finally:
        process.kill()
        process.wait()


def client(url: str, key: str = "none") -> httpx2.Client:
    return httpx2.Client(
        base_url=url, headers={"authorization": f"Bearer {key}"}, timeout=120, trust_env=False
    )


def request(text: str, read: tuple[str, ...] = (), **settings: object) -> Json:
    """For the upstream to say `text`, in a conversation in which the agent has `read` these."""
    results = [{"role": "tool", "tool_call_id": "call_0", "content": result} for result in read]
    return {"model": "echo", "messages": [*results, {"role": "user", "content": text}], **settings}


def replies(http: httpx2.Client, body: Json) -> Iterator[Json]:
    """The completion, or each chunk as it comes, with its one choice's message or delta under "said"."""
    with http.stream("POST", "/chat/completions", json=body) as response:
        response.raise_for_status()
        events = (event.data for event in httpx2.EventSource(response)) if body.get("stream") else None
        for data in events or [response.read().decode()]:
            if data != "[DONE]":
                [choice] = (reply := json.loads(data))["choices"]
                yield reply | {"said": choice.get("message") or choice.get("delta") or {}}


def text_of(replies: list[Json]) -> str:
    """Its text, and its calls' arguments."""
    return "".join(
        (said.get("content") or "") + "".join(c["function"]["arguments"] for c in said.get("tool_calls", ()))
        for said in (reply["said"] for reply in replies)
    )
