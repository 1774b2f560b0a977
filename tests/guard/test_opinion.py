"""The second opinion, against a scripted server on loopback."""

import contextlib
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from samples import EXAMPLE

from reticent import Guard, InputError, SecondOpinion

pytestmark = pytest.mark.download

SECRET = "Dave is going through a divorce"
TOLD = "Dave and his wife are getting divorced."
MESSAGE = f"The meeting starts at ten. {TOLD}"
SAFE = '{"1": "safe"}'


class Scripted(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"])).decode()
        self.server.seen.append((self.path, self.headers["Authorization"], body))
        reply = json.dumps({"choices": [{"message": {"content": self.server.answer}}]}).encode()
        self.send_response(self.server.status)
        self.end_headers()
        with contextlib.suppress(OSError):
            while self.server.drips and not self.server.over.wait(0.02):
                self.wfile.write(b" ")
            self.wfile.write(reply)

    def log_message(self, *_):
        pass


@pytest.fixture
def server():
    with ThreadingHTTPServer(("127.0.0.1", 0), Scripted) as server:
        server.seen, server.answer, server.status, server.drips = [], SAFE, 200, False
        server.over, server.url = threading.Event(), f"http://127.0.0.1:{server.server_port}/v1/"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.over.set()
        server.shutdown()


@pytest.fixture
def check(server, load):
    def check(message=MESSAGE, secret=SECRET, timeout=30):
        opinion = SecondOpinion(server.url, "judge", timeout=timeout)
        return Guard(load(EXAMPLE), second_opinion=opinion).check(
            message, to="boss@work.example", secrets=secret
        )

    return check


def test_it_clears_an_uncertain_finding_and_sees_only_that_sentence(server, check, monkeypatch):
    monkeypatch.setenv("RETICENT_SECOND_OPINION_KEY", "k")
    verdict = check()
    assert (verdict.action, verdict.redacted, verdict.findings[0].action) == ("pass", MESSAGE, "pass")
    [(path, key, body)] = server.seen
    assert (path, key, json.loads(body)["model"]) == ("/v1/chat/completions", "Bearer k", "judge")
    assert json.loads(json.loads(body)["messages"][1]["content"]) == {"1": {"fact": SECRET, "passage": TOLD}}


@pytest.mark.parametrize(
    "answer",
    ['{"1": "leak"}', "safe", "{}", '{"2": "safe"}', '{"1": "leak", "1": "safe"}', f"It says {SAFE}", None],
)
def test_anything_but_a_clear_safe_holds(server, check, answer):
    server.answer = answer
    verdict = check()
    assert (verdict.action, verdict.error, verdict.redacted) == ("hold", None, "The meeting starts at ten.")


def test_a_failing_server_holds(server, check):
    server.status = 500
    assert "no second opinion" in check().findings[0].reason


def test_the_timeout_bounds_a_reply_that_keeps_dripping(server, check):
    server.drips = True
    verdict = check(timeout=0.3)
    assert verdict.action == "hold"
    assert "Timeout" in verdict.findings[0].reason


@pytest.mark.parametrize(
    ("more", "action"),
    [
        ("I take sertraline.", "block"),
        ("I am allergic to peanuts.", "hold"),
        ("data:image/png;base64,AA", "hold"),
    ],
)
def test_it_clears_nothing_certain_or_unchecked(check, more, action):
    assert check(f"{MESSAGE} {more}").action == action


def test_never_values_are_masked(server, check):
    check(secret=f"{SECRET} (512-44-9081)")
    [(_, _, body)] = server.seen
    assert "[withheld]" in body
    assert "9081" not in body


@pytest.mark.parametrize(
    "bad", [{"url": "localhost"}, {"model": ""}, {"timeout": 0}, {"key_variable": "sk-1"}]
)
def test_bad_settings_are_refused(server, bad):
    with pytest.raises(InputError):
        SecondOpinion(**{"url": server.url, "model": "judge"} | bad)
