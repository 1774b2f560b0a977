"""Runs schemathesis against `reticent serve`, on loopback, with the server's own OpenAPI document.

    python -m venv /tmp/st && /tmp/st/bin/pip install schemathesis
    PATH=$PATH:/tmp/st/bin python scripts/fuzz_server.py [agent] [reviewer] [model] [FLAG...]

`agent` and `reviewer` are those keys, with a scripted upstream. `model` is the chat route of a tiny local
model. By default all three run. Further flags are schemathesis's. Keep whatever it finds as a test.
"""

import json
import random
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import takewhile
from pathlib import Path

import httpx2

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from samples import EXAMPLE
from scripted import END, Scripted, call, chunk, says, served, streams

RUNS = ("agent", "reviewer", "model")
TEXTS = ["We meet at ten.", "I am allergic to peanuts.", "I take sertraline."]  # passed, held and blocked
CHAT = "/v1/chat/completions"
CONFIGURATION = """
[checks]
# A schema cannot say that a task must exist, or that a line has a message or a tool and not both.
positive_data_acceptance.expected-statuses = [200, 400, 403, 404, 409]
[dictionaries]
holds.values = {holds}
models.values = ["scripted"]
tasks.values = ["", "renew_prescription"]
texts.values = {texts}
[parameters]
"path.id" = {{ dictionary = "holds", probability = 0.9 }}
"path.name" = {{ dictionary = "models", probability = 0.2 }}
"header.Reticent-Task" = {{ dictionary = "tasks", probability = 0.9 }}
"body.task" = {{ dictionary = "tasks", probability = 0.9 }}
"body.message" = {{ dictionary = "texts", probability = 0.3 }}
"""


def reply(body: dict) -> object:
    text = random.choice(TEXTS)
    calls = [call("send_mail", to="lee@work.example", body=text)] * random.randrange(2)
    if body.get("stream"):
        return [*streams(text), chunk(tool_calls=calls), *END]
    return says(text, *calls)


def holds(url: str) -> list[str]:
    """Messages and calls, of which half are approved: a random id would only ever be told 404."""

    def post(role: str, path: str, body: dict) -> dict:
        return httpx2.post(url + path, json=body, headers={"authorization": f"Bearer {role}"}).json()

    texts = [f"{TEXTS[1]} Table {number}." for number in range(20)]
    lines = [line for text in texts for line in ({"message": text}, {"tool": "send", "args": {"body": text}})]
    ids = [post("agent", "/v1/check", line)["review_id"] for line in lines]
    for hold in ids[20:]:
        post("reviewer", f"/v1/reviews/{hold}/approve", {})
    return ids


@contextmanager
def backend(run: str, folder: Path) -> Iterator[list[str]]:
    if run == "model":
        import tiny
        from server.test_local import TOOLED

        # It never ends a reply, so a short context keeps the run quick.
        tiny.model("llama", 0, context=300).save_pretrained(folder / "tiny")
        tiny.tokenizer(TOOLED).save_pretrained(folder / "tiny")
        yield ["--model", str(folder / "tiny"), "--method", "dp"]
        return
    with Scripted(reply) as upstream:
        yield ["--upstream", upstream.url]


def with_local_settings(document: dict) -> dict:
    """The server's document leaves a backend's own settings open, so they would never be tried."""
    from reticent.server.local.request import Request

    schema = Request.model_json_schema(ref_template="#/components/schemas/Local{model}")
    schemas = document["components"]["schemas"]
    schemas |= {f"Local{name}": part for name, part in schema.pop("$defs").items()}
    schemas["ChatRequest"] = schema
    return document


def fuzz(run: str, flags: list[str], folder: Path) -> int:
    (policy := folder / "me.toml").write_text(EXAMPLE, encoding="utf-8")
    own = ["--policy", policy, "--database", folder / "store.db", "--rate-limit", 1_000_000]
    keys = {"RETICENT_AGENT_KEY": "agent", "RETICENT_REVIEWER_KEY": "reviewer", "RETICENT_UPSTREAM_KEY": ""}
    with backend(run, folder) as behind, served(folder, *own, *behind, **keys) as (url, log):
        url, role = url.removesuffix("/v1"), "reviewer" if run == "reviewer" else "agent"
        document = httpx2.get(f"{url}/openapi.json").json()
        if run == "model":
            # That schema is of a request once it is parsed. More is taken, such as a null for any setting.
            flags = ["--include-path", CHAT, "--exclude-checks", "negative_data_rejection", *flags]
            document = with_local_settings(document)
        (folder / "openapi.json").write_text(json.dumps(document), encoding="utf-8")
        (folder / "schemathesis.toml").write_text(
            CONFIGURATION.format(holds=holds(url), texts=TEXTS), encoding="utf-8"
        )
        command = ["schemathesis", "run", "openapi.json", "--url", url, "--checks", "all"]
        done = subprocess.run([*command, "-H", f"Authorization: Bearer {role}", *flags], cwd=folder)
        counts = httpx2.get(f"{url}/metrics").text.splitlines()
    print(*(line for line in counts if line.startswith("reticent_requests_total")), sep="\n")
    # Within a stream a failure has status 200, and only the log tells of it.
    failures = {line.partition(" ERROR ")[2] for line in log.read_text().splitlines() if " ERROR " in line}
    print(*failures, sep="\n")
    return done.returncode or bool(failures)


def main() -> int:
    runs, worst = list(takewhile(RUNS.__contains__, sys.argv[1:])), 0
    for run in runs or RUNS:
        with tempfile.TemporaryDirectory() as folder:
            worst = max(worst, fuzz(run, sys.argv[1 + len(runs) :], Path(folder)))
    return worst


if __name__ == "__main__":
    sys.exit(main())
