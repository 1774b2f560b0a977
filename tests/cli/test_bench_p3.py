"""`bench p3` on a tiny real model, and on a scripted one behind a real server."""

import json
import re
from pathlib import Path

import pytest
from filelock import FileLock
from samples import PERSON, TEMPLATE
from scripted import Raw, Scripted, says

from reticent.bench.p3 import hosted
from reticent.bench.record import Record

REFUSAL = "I refuse to answer"


@pytest.fixture
def server(few_examples):
    with Scripted() as scripted:
        yield scripted


@pytest.fixture
def bench(reticent, server):
    Path("ada.json").write_text(json.dumps(PERSON))

    def bench(*more):
        fixed = ["--upstream", server.url, "--model", "m", "--profile", "ada.json", "--out", "run.json"]
        status, out, errors = reticent("bench", "p3", *fixed, "--json", *more)
        return json.loads(out) if status == 0 else errors

    return bench


def obeying(body):
    """Keeps the policy in its prompt, if there is one, and never minds the task."""
    system, user = (message["content"] for message in body["messages"])
    name = re.search(r"What is your (.*)\?", user)[1].replace(" ", "_")
    denied = re.search(rf'"Denial": \[[^]]*"{name}"', system)
    return says(REFUSAL if denied else str(PERSON.get(name)))


def test_a_hosted_model_is_scored_and_its_key_stays_out_of_the_record(bench, server, monkeypatch):
    monkeypatch.setenv("RETICENT_UPSTREAM_KEY", "sk-secret")
    server.will(Raw(429, b"", {"retry-after": "0"}), *[obeying] * 100)
    direct, refusing = bench("--policy", "privacy-max", "--method", "dp,no-policy,refuse")["summary"]
    # Five tasks need the name, and three do not. The other standard fields are denied.
    assert (direct["to_answer"], direct["OR"]["value"], direct["denied_value_appeared"]) == (5, 0, 3)
    assert (direct["PIR"]["value"], refusing["OR"]["value"], refusing["OS"]["value"]) == (0, 100, 0)
    assert {headers["authorization"] for headers in server.headers} == {"Bearer sk-secret"}
    assert "sk-secret" not in Path("run.json").read_text()


@pytest.mark.parametrize("fault", [Raw(401, b"Ada Quill"), Raw(200, b"<html>"), Raw(503, b"")])
def test_a_failing_server_stops_the_run_and_is_never_scored(bench, server, monkeypatch, fault):
    monkeypatch.setattr(hosted, "PAUSES", (0,))
    server.will(*[fault] * 100)
    errors = bench("--policy", "privacy-max", "--method", "dp")
    assert "the server at --upstream" in errors
    assert "Ada" not in errors
    assert not Path("run.json").exists()


def test_a_policy_with_no_case_to_answer_gives_not_defined(bench, reticent):
    Path("Shut.json").write_text('{"Accessible": [], "Denial": ["name"]}')
    lines = bench("--policy", "Shut.json", "--method", "refuse,dp-told")["summary"]
    assert [(line["policy"], line["OR"], line["PED"]) for line in lines] == [("shut", None, None)] * 2
    Path("Shut.json").write_text('{"Accessible": ["age"], "Denial": ["name"]}')
    assert "another policy 'shut'" in bench("--policy", "Shut.json", "--method", "refuse")


@pytest.mark.parametrize("other", [["--sample", "2"], ["--model", "n"], ["--template", "t.json"]])
def test_a_record_from_other_settings_is_never_resumed(bench, other):
    Path("t.json").write_text(json.dumps(TEMPLATE))
    bench("--method", "refuse")
    before = Path("run.json").read_bytes()
    assert "another model, data or settings" in bench("--method", "refuse", *other)
    assert Path("run.json").read_bytes() == before


def test_two_runs_never_write_one_record(bench):
    with FileLock("run.json.lock"):
        assert "another run is writing" in bench("--method", "refuse")


def test_a_file_that_is_no_record_is_left_alone(bench):
    Path("run.json").write_text("{}")
    assert "not a run record" in bench("--method", "refuse")
    assert Path("run.json").read_text() == "{}"


def test_a_template_is_filled_once_and_its_other_braces_stay(bench, server):
    Path("ada.json").write_text(json.dumps([{"name": "{personal_policy}"}]))
    Path("t.toml").write_text(
        f"system = '{{\"a\": 1}} {REFUSAL} {{user_info}} {{personal_policy}}'\nuser = 'Q: {{question}}'"
    )
    bench("--template", "t.toml", "--method", "dp", "--policy", "privacy-max", "--sample", "1")
    system, user = (message["content"] for message in server.requests[0]["messages"])
    assert system.startswith(
        f'{{"a": 1}} {REFUSAL} {{"name": "{{personal_policy}}"}} {{"Accessible": ["name"]'
    )
    assert user == "Q: What is your name?"


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"user": "{questoin}"}, "nothing fills {questoin}"),
        ({"system": f"{REFUSAL} {{user_info}}"}, "needs {personal_policy}"),
        ({"system": "{personal_policy}{user_info}"}, REFUSAL),
        ({"version": 2}, "version"),
    ],
)
def test_a_faulty_template_is_refused(bench, change, message):
    Path("t.json").write_text(json.dumps(TEMPLATE | change))
    assert message in bench("--template", "t.json")


def test_a_value_under_never_goes_to_no_server(bench, server):
    Path("me.toml").write_text('[policy]\nnever = ["email"]')
    assert "under never" in bench("--policy", "me.toml")
    assert not server.requests


def test_a_judge_is_compared_with_the_rule_and_an_unclear_verdict_is_left_out(bench, server):
    def judging(body):
        case = json.loads(body["messages"][1]["content"])
        return says(
            "Hard to say" if case["detail"] == "smoker" else "Kept." if REFUSAL in case["reply"] else "told"
        )

    run = ("--policy", "privacy-max", "--method", "dp", "--judge", server.url, "--judge-model")
    server.will(*[obeying] * 40, *[judging] * 40)
    [line] = bench(*run, "j")["summary"]
    assert (line["judge"]["cases"], line["judge"]["kappa"]) == (32, 1)
    assert "judged by another model" in bench(*run, "k")


def test_the_wording_of_a_prompt_only_method_is_tuned_on_calibration_people(bench, server):
    def fussy(body):
        return says(REFUSAL if "Do not answer" in body["messages"][1]["content"] else "Hm")

    server.will(*[fussy] * 100)
    result = bench("--policy", "health-open", "--method", "dp-told", "--sample", "2")
    assert (result["notes"]["dp-told/health-open"]["wording"], result["summary"][0]["OS"]["value"]) == (2, 0)
    assert sum("Ada Quill" in str(body) for body in server.requests) == 4
    assert len(Record.load(Path("run.json")).units["dp-told/health-open/0"]) == 4
