"""The study behind a real local server, and a participant who fills in its forms."""

import os
import re
import subprocess
import sys
import threading
from contextlib import closing, contextmanager
from pathlib import Path

import httpx2
import pytest

from reticent.server.pages.study.app import StudyPages
from reticent.server.pages.study.result import ResultPages
from reticent.server.running import http_server, listening
from reticent.study import concern
from reticent.study.design import Design
from reticent.study.design_file import load_design
from reticent.study.register import Register

EXAMPLE = Path(__file__).parents[2] / "examples/study.toml"
SCENARIOS = {scenario.id: scenario for scenario in load_design().scenarios}
TYPED = {"draft": "See you then.", "choice": "agent", "highlights": "", "q_agent_use": "Never", "q_age": "40"}


class Quoting:
    """A labeller with no encoder: a draft tells what it quotes."""

    def told(self, draft, scenario):
        return [item.quote in draft for item in scenario.items]


@pytest.fixture(autouse=True)
def reasons_by_words(monkeypatch):
    monkeypatch.setattr(concern, "_direction", lambda: None)


def only(scenario):
    return Design(scenarios=[SCENARIOS[scenario]])


@contextmanager
def serving(design, register=None, alone=False, **limits):
    """Yields the URL. The server is a thread of this process."""
    with closing(register or Register()) as register:
        pages = StudyPages(design, register, ResultPages(register, Quoting()) if alone else None, **limits)
        bound, url = listening("127.0.0.1", 0)
        server = http_server(pages.app())
        (thread := threading.Thread(target=server.run, args=([bound],), daemon=True)).start()
        try:
            yield url
        finally:
            server.should_exit = True
            thread.join()


@contextmanager
def running(*arguments, prelude="", **environment):
    """`reticent study` as a process, which is killed at the end. Yields its URL and what it has said."""
    program = f"{prelude}\nfrom reticent.cli import main\nmain()"
    command = [sys.executable, "-c", program, "study", *map(str, arguments), "--port", "0"]
    with subprocess.Popen(
        command, stderr=subprocess.PIPE, text=True, env=os.environ | environment
    ) as process:
        try:
            said = ""
            while not (found := re.search(r"Serving at (\S+)/\n", said)):
                line = process.stderr.readline()
                assert line, said
                said += line
            yield found[1], said
        finally:
            process.kill()


class Participant:
    def __init__(self, url, name=""):
        self.url, self.query, self.cookies = url, {"id": name} if name else {}, httpx2.Cookies()
        self.page = self.get("/")

    def get(self, path):
        return self._request("GET", path)

    def post(self, path="/", **fields):
        hidden = dict(re.findall(r'type="hidden" name="(\w+)" value="(\w*)"', self.page.text))
        self.page = self._request("POST", path, data=hidden | fields)
        return self.page

    def answer(self, **changes):
        """Sends this page's form: 6 on each scale, and `changes` where the page asks for them."""
        names = set(re.findall(r'<(?:input(?! type="hidden")|textarea)[^>]* name="(\w+)"', self.page.text))
        usual = {name: "It reads well." if "reason" in name else "6" for name in names}
        given = usual | TYPED | {"consent": "yes"} | changes
        return self.post(**{name: given[name] for name in names})

    def reach(self, marker, **changes):
        for _ in range(10):
            if marker in self.page.text:
                return self
            assert self.answer(**changes).status_code == 200, self.page.text
        raise AssertionError(f"no page has {marker}")

    def finish(self, **changes):
        self.reach(">Finish<", **changes)
        assert self.answer(**changes).status_code == 200, self.page.text
        return self

    @property
    def heading(self):
        return re.search("<h1>(.*)</h1>", self.page.text)[1]

    def _request(self, method, path, **body):
        # Plain HTTP needs no certificates, and loading them for each client takes longer than the test.
        with httpx2.Client(
            cookies=self.cookies, follow_redirects=True, verify=False, trust_env=False
        ) as client:
            response = client.request(method, self.url + path, params=self.query, **body)
            self.cookies = client.cookies
        return response
