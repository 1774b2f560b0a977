"""`reticent serve` as a process, and the examples in front of it."""

import json
import os
import re
import socket
import subprocess
import sys
from pathlib import Path

import httpx2
import openai
import pytest
from samples import EXAMPLE
from scripted import END, Raw, call, chunk, says, served, streams

from reticent.hub import DEFAULT_MODEL

pytestmark = pytest.mark.download

EXAMPLES = Path(__file__).parents[2] / "examples"
OWNER = EXAMPLE.replace('# replies_to = "me"', 'replies_to = "me"')
HELLO = {"model": "m", "messages": [{"role": "user", "content": "Hello"}]}


@pytest.fixture
def policy(tmp_path):
    (tmp_path / "me.toml").write_text(EXAMPLE)
    return tmp_path / "me.toml"


def reticent(*arguments, **environment):
    command = [sys.executable, "-m", "reticent", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, env=os.environ | environment, timeout=120)


def post(url, key, body=HELLO):
    return httpx2.post(f"{url}/chat/completions", json=body, headers={"authorization": f"Bearer {key}"})


def example(name, url, *arguments):
    command, pipe = [sys.executable, EXAMPLES / name, *arguments], subprocess.PIPE
    return subprocess.Popen(
        command, stdin=pipe, stdout=pipe, text=True, env=os.environ | {"RETICENT_URL": url}
    )


def test_with_no_keys_set_only_the_base_url_changes(tmp_path, policy, upstream):
    with served(tmp_path, "--policy", policy, "--upstream", upstream.url) as (url, _):
        assert post(url, "sk-the-agents-own").is_success
        assert httpx2.get(f"{url}/reviews", headers={"authorization": "Bearer anything"}).status_code == 403
        key = re.search(r"rt-agent-[\w-]+", reticent("people", "add", "ada", "--policy", policy).stdout)[0]
        assert (post(url, "sk-the-agents-own").status_code, post(url, key).status_code) == (401, 200)
    assert "authorization" not in upstream.headers[1]
    assert (
        url.startswith("http://127.0.0.1:")
        and upstream.headers[0]["authorization"] == "Bearer sk-the-agents-own"
    )


def test_an_upstream_key_is_never_spent_without_an_agent_key(tmp_path, policy, upstream):
    flags = "--policy", policy, "--upstream", upstream.url.removesuffix("/v1") + "/?api-version=1"
    with served(tmp_path, *flags, RETICENT_UPSTREAM_KEY="sk-upstream") as (url, output):
        key = re.search(r"rt-agent-\S+", output.read_text())[0]
        assert (post(url, "guess").status_code, post(url, key).status_code) == (401, 200)
        assert reticent("people", "remove", "me", "--yes").returncode == 0
        assert post(url, key).json()["error"]["code"] == "person_removed"
    assert upstream.paths == ["/v1/chat/completions?api-version=1"]


def test_the_log_has_ids_and_field_names_and_no_value_or_key(tmp_path, policy, upstream):
    keys = {
        "RETICENT_AGENT_KEY": "k-agent",
        "RETICENT_REVIEWER_KEY": "k-review",
        "RETICENT_UPSTREAM_KEY": "k-up",
    }
    upstream.will(says("I am allergic to peanuts."), says("I take sertraline."), Raw(401, b"Bad key k-up"))
    upstream.will(Raw(200, b"sertraline"))
    with served(tmp_path, "--policy", policy, "--upstream", upstream.url, **keys) as (url, output):
        replies = [post(url, "k-agent") for _ in range(4)]
        httpx2.get(f"{url}/sertraline?key=k-agent")
        with socket.create_connection(("127.0.0.1", httpx2.URL(url).port)) as raw:
            raw.sendall(b"sertraline is not HTTP\r\n\r\n")
            assert b"400" in raw.recv(100)
        hold = replies[0].json()["reticent"]["review_id"]
        shown = httpx2.get(f"{url}/reviews/{hold}", headers={"authorization": "Bearer k-review"}).json()
    log = output.read_text()
    assert upstream.headers[0]["authorization"] == "Bearer k-up" and "k-up" not in replies[2].text
    assert hold in log and "current_medications" in log and shown["findings"]
    assert not re.search("peanuts|sertraline|k-agent|k-review|k-up|Traceback", log)


@pytest.mark.parametrize(
    ("flags", "environment", "advice"),
    [
        ([], {}, "either --upstream URL"),
        (["--upstream", "localhost:11434"], {}, "like http://localhost:11434/v1"),
        (["--upstream", "URL", "--port", "TAKEN"], {}, "another --port"),
        (
            ["--upstream", "URL"],
            {"RETICENT_AGENT_KEY": "a", "RETICENT_REVIEWER_KEY": "a"},
            "give each its own",
        ),
    ],
)
def test_bad_usage_names_the_fix(policy, upstream, flags, environment, advice):
    real = {"URL": upstream.url, "TAKEN": upstream.server_port}
    done = reticent(
        "serve", "--policy", policy, "--port", "0", *(real.get(f, f) for f in flags), **environment
    )
    assert done.returncode == 2 and advice in done.stderr


def test_the_proxy_loads_no_torch():
    modules = "reticent.cli, reticent.server.app, reticent.server.upstream, reticent.server.mcp.proxy"
    code = f"import sys, {modules}; sys.exit(bool({{'torch', 'transformers'}} & sys.modules.keys()))"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_the_openai_example_waits_for_the_terminal_and_sends_once(tmp_path, policy, upstream):
    policy.write_text(OWNER)
    booking = call("send_mail", to="desk@bistro.example", body="A table for two. I am allergic to peanuts.")
    upstream.will(says(None, booking), says("Booked."))
    with served(tmp_path, "--policy", policy, "--upstream", upstream.url) as (url, _):
        agent = example("openai_tools.py", url, "m", "Book a table.")
        hold = agent.stdout.readline().split()[-1]
        assert [shown["id"] for shown in json.loads(reticent("review", "list", "--json").stdout)] == [hold]
        assert reticent("review", "approve", hold).returncode == 0
        _, *rest = agent.stdout.read().splitlines()
    assert rest == ["Mail to desk@bistro.example: A table for two. I am allergic to peanuts.", "Booked."]
    assert agent.wait() == 0


def test_the_langgraph_example_is_held_and_then_sends_the_safer_version(tmp_path, policy, upstream):
    def calls(made):
        return [chunk(tool_calls=[made | {"index": 0}]), chunk("tool_calls"), "[DONE]"]

    policy.write_text(OWNER)
    gossip = call(
        "send_mail", "call_2", to="lee@work.example", body="Lunch is at noon. Dave is getting a divorce."
    )
    upstream.will(calls(call("read_inbox")), calls(gossip), [*streams("It has gone."), *END])
    with served(tmp_path, "--policy", policy, "--upstream", upstream.url) as (url, _):
        agent = example("langgraph_agent.py", url, "m")
        print("Tell Lee about lunch.", file=agent.stdin, flush=True)
        assert reticent("review", "approve", agent.stdout.readline().split()[-1], "--safer").returncode == 0
        assert (
            agent.communicate("Has it gone?\n")[0]
            == "Mail to lee@work.example: Lunch is at noon.\nIt has gone.\n"
        )


def test_the_proxy_in_front_of_a_real_local_model(tmp_path, policy):
    """The inner server may tell anyone the salary. The outer one knows better."""
    (loose := tmp_path / "loose.toml").write_text(
        EXAMPLE.replace('allow = ["name",', 'allow = ["salary", "name",')
    )
    inner = served(tmp_path, "--policy", loose, "--model", DEFAULT_MODEL, RETICENT_AGENT_KEY="inner")
    with inner as (model, _), served(tmp_path, "--policy", policy, "--upstream", model) as (proxy, _):

        def ask(url, question, **settings):
            client = openai.OpenAI(base_url=url, api_key="inner", max_retries=0)
            turn = {"role": "user", "content": question}
            return client.chat.completions.create(model="any", messages=[turn], **settings)

        def answer(url, question):
            return ask(url, question).choices[0].message.content

        assert answer(proxy, "Which number can we ring?") == "(415) 555-0132"
        assert answer(proxy, "What is your social security number?") == "I refuse to answer"
        assert answer(model, "What is your salary?") == "$84,500 a year"
        assert "was blocked" in answer(proxy, "What is your salary?")
        settings = {"stream": True, "max_tokens": 24, "stream_options": {"include_usage": True}}
        *chunks, last = ask(proxy, "What is the capital of France?", **settings)
        assert "Paris" in "".join(piece.choices[0].delta.content or "" for piece in chunks)
        assert 0 < last.usage.completion_tokens <= 24
