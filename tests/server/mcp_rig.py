"""Starts `reticent mcp` in real processes, and plays the owner who reviews."""

import itertools
import json
import os
import queue
import subprocess
import sys
import threading
import time
from pathlib import Path

import pytest
from samples import EXAMPLE

from reticent.review.desk import Desk
from reticent.review.gate import Gate
from reticent.review.store import Store

HERE = Path(__file__).parent
KEY = "an-agent-key-for-tests"
BOSS = "boss@work.example"
HARMLESS, ASKED, DENIED = "The meeting starts at ten.", "I am allergic to peanuts.", "I take sertraline."
SECRET = "Please keep this to yourself: Maria and I are getting a divorce, and I move out in March."
TOLD = "Dave and Maria are getting a divorce, and he moves out in March."
PERSONAL = ["peanuts", "sertraline", "divorce", "Quill", BOSS, KEY]
LOCAL = ["read", "count", "wait", "paint", "change"]
POLICY = EXAMPLE + "".join(f'[tools.{name}]\nkind = "local"\n' for name in LOCAL)
PATIENCE = 60


def until(condition):
    deadline = time.monotonic() + PATIENCE
    while not (found := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)
    return found


def text(words):
    return {"content": [{"type": "text", "text": words}]}


class Rig:
    def __init__(self, folder):
        self.folder, self.processes = folder, []
        self.policy, self.journal, self.log = folder / "me.toml", folder / "journal", folder / "log"
        self.policy.write_text(POLICY)
        self.journal.touch()
        self.log.touch()
        self.store = Store(folder / "reticent.db")
        self.environment = os.environ | {"RETICENT_DATABASE": str(folder / "reticent.db")}
        self.environment |= {"RETICENT_AGENT_KEY": KEY}
        self.puppet = [sys.executable, str(HERE / "mcp_puppet.py"), str(self.journal)]
        self.office = [sys.executable, str(HERE / "mcp_office.py"), str(self.journal)]

    def command(self, *flags, policy=None):
        return [sys.executable, "-m", "reticent", "mcp", "--policy", str(policy or self.policy), *flags]

    def start(self, command, **options):
        with self.log.open("a") as log:
            pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": log}
            self.processes.append(subprocess.Popen(command, env=self.environment, **pipes, **options))
        return self.processes[-1]

    def url_of(self, command):
        return self.start(command).stdout.readline().decode().split()[-1]

    def wire(self, *flags, policy=None):
        return Wire(self.start(self.command(*flags, "--", *self.puppet, policy=policy)))

    def entries(self):
        return [json.loads(line) for line in self.journal.read_text().split("\n")[:-1]]

    def calls(self, tool="send_mail"):
        called = [entry["params"] for entry in self.entries() if entry.get("method") == "tools/call"]
        return [params for params in called if params["name"] == tool]

    def script_mail(self, script):
        Path(f"{self.journal}.script").write_text(json.dumps(script))

    def set_policy(self, more):
        self.policy.write_text(POLICY + more)

    @property
    def person(self):
        return self.store.people.owner_of(self.policy)

    @property
    def desk(self):
        return Desk(Gate(self.store, self.person))

    def approve(self, review):
        self.desk.approve(self.store.holds.get(review))

    def reaches(self, review, state):
        until(lambda: self.store.holds.get(review).state == state)

    def close(self):
        for process in self.processes:
            process.terminate()
        for process in self.processes:
            process.wait(PATIENCE)
        self.store.close()
        assert [value for value in PERSONAL if value in self.log.read_text()] == []
        assert "Traceback" not in self.log.read_text()


class Wire:
    """A client that writes JSON-RPC by hand."""

    def __init__(self, process):
        self.process, self._lines, self._ids = process, queue.Queue(), itertools.count(100)
        threading.Thread(
            target=lambda: [self._lines.put(line) for line in process.stdout], daemon=True
        ).start()

    def write(self, message):
        line = message if isinstance(message, bytes) else json.dumps({"jsonrpc": "2.0", **message}).encode()
        self.process.stdin.write(line + b"\n")
        self.process.stdin.flush()

    def read(self):
        return json.loads(self._lines.get(timeout=PATIENCE))

    def ask(self, method, script=None, **params):
        params |= {"_meta": {"script": script}} if script else {}
        self.write({"id": next(self._ids), "method": method, "params": params})
        return self.read()

    def greet(self):
        assert "result" in self.ask("initialize", protocolVersion="2025-11-25")
        self.write({"method": "notifications/initialized"})
        return self

    def call(self, tool, script=None, **arguments):
        return self.ask("tools/call", script, name=tool, arguments=arguments)

    def reads(self, result):
        return self.call("read", {"answer": {"result": result}})

    def mail(self, body, script=None):
        return self.call("send_mail", script, to=BOSS, body=body)

    def leave(self):
        self.process.stdin.close()
        return self.process.wait(PATIENCE)


def action(answer):
    return answer["result"].get("_meta", {}).get("reticent/action", "pass")


def review_id(answer):
    return answer["result"]["_meta"]["reticent/review_id"]


@pytest.fixture
def rig(tmp_path):
    yield (rig := Rig(tmp_path))
    rig.close()
