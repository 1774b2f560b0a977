import io
import json
import subprocess
import sys
from email.message import EmailMessage

import pytest
from samples import EXAMPLE

from reticent.cli import main
from reticent.guard.fields import Fields

pytestmark = pytest.mark.download

HARMLESS = "The meeting starts at ten."
LEAKING = f"{HARMLESS} I take sertraline."


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "me.toml").write_text(EXAMPLE)

    def run(text, *arguments):
        monkeypatch.setattr(sys, "argv", ["reticent", "check", "--policy", "me.toml", *arguments])
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(text.encode())))
        with pytest.raises(SystemExit) as stop:
            main()
        return stop.value.code, *capsys.readouterr()

    return run


def test_the_status_follows_the_verdict(run):
    assert run(LEAKING, "--to", "lee@clinic.example")[0] == 0
    status, out, _ = run(LEAKING, "--json")
    assert (status, json.loads(out)["action"], json.loads(out)["redacted"]) == (1, "block", HARMLESS)


def test_an_empty_policy_is_refused_and_a_doubtful_one_is_noted(run, tmp_path):
    (tmp_path / "few.json").write_text('{"name": "Ada"}')
    assert "'social_security_number' is under never and has no value" in run("Hi", "--profile", "few.json")[2]
    (tmp_path / "me.toml").write_text("\n")
    assert run(LEAKING)[0] == 2


def test_a_file_may_hold_a_calls_arguments_and_another_its_context(run, tmp_path):
    (tmp_path / "call.json").write_text(json.dumps({"to": "x@y.example", "id": "m1"}))
    (tmp_path / "read.json").write_text(json.dumps([{"id": "m1", "text": LEAKING}]))
    status, out, _ = run("", "call.json", "--tool", "forward", "--context", "read.json")
    assert status == 1
    assert 'current_medications in /id (block): "m1"' in out


def test_terminal_escapes_stay_text(run):
    _, out, _ = run(f"The plan \x1b[2J\x9b is [bold]fine[/bold].\n{LEAKING}")
    assert "The plan \\x1b[2J\\x9b is [bold]fine[/bold]." in out


@pytest.mark.parametrize(
    "arguments",
    [["absent.txt"], ["--task", "nap"], ["--tool", "send"], ["--strictness", "x"], ["--second-opinion", "x"]],
)
def test_bad_input_is_a_hold_with_status_2(run, arguments):
    status, out, err = run(LEAKING, "--json", *arguments)
    assert (status, json.loads(out)["action"], err.count("\n")) == (2, "hold", 1)
    assert json.loads(out)["error"] in err
    assert "sertraline" not in out + err


def test_a_batch_goes_on_after_a_bad_line_and_exits_with_its_worst(run):
    lines = [
        json.dumps({"message": LEAKING, "id": "a"}),
        "{oops",
        json.dumps({"mesage": HARMLESS, "id": 3}),
        json.dumps({"message": LEAKING, "to": "me"}),
        json.dumps({"tool": "send", "args": {"to": "ada@home.example", "body": HARMLESS}, "to": None}),
    ]
    status, out, _ = run("\r\n".join(lines), "--batch", "-", "--to", "boss@work.example")
    results = list(map(json.loads, out.splitlines()))
    assert (status, [result["action"] for result in results]) == (
        2,
        ["block", "hold", "hold", "pass", "pass"],
    )
    assert [result.get("id") for result in results] == ["a", None, 3, None, None]
    assert results[2]["error"].startswith("line 3: ")
    assert "did you mean 'message'" in results[2]["error"]
    assert results[4]["to"] == ["boss@work.example"]
    assert [run(line, "--batch", "-")[0] for line in (lines[0], lines[3])] == [1, 0]


def test_an_internal_failure_is_a_hold_with_status_3(run, monkeypatch):
    monkeypatch.setattr(Fields, "find", lambda *_: 1 / 0)
    for text, *arguments in ([HARMLESS, "--json"], [json.dumps({"message": HARMLESS}), "--batch", "-"]):
        status, out, _ = run(text, *arguments)
        assert (status, json.loads(out)["action"]) == (3, "hold")


def test_checking_never_imports_torch():
    program = (
        "import atexit, sys\nfrom reticent.cli import main\n"
        "atexit.register(lambda: print({'torch', 'transformers'} & set(sys.modules)))\nmain()"
    )
    command = [sys.executable, "-c", program, "check", "--secret", "Dave is going through a divorce"]
    done = subprocess.run(command, input="Dave is getting a divorce.", capture_output=True, text=True)
    assert (done.returncode, done.stdout.splitlines()[-1]) == (1, "set()")


@pytest.mark.parametrize("encoding", ["base64", "quoted-printable"])
def test_saved_mail_is_decoded_as_context(run, tmp_path, encoding):
    mail = EmailMessage()
    mail["From"], mail["To"] = "kim@b.example", "ada@home.example"
    mail.set_content("Keep this quiet: Renée was diagnosed with cancer last week.", cte=encoding)
    (tmp_path / "news.eml").write_bytes(mail.as_bytes())
    arguments = "Renée has been diagnosed with cancer.", "--context", "news.eml", "--json", "--to"
    [finding] = json.loads(run(*arguments, "boss@work.example")[1])["findings"]
    assert (finding["item"], "Renée" in finding["what"]) == ("context/0", True)
    assert run(*arguments, "kim@b.example")[0] == 0


def test_a_context_files_keys_may_have_capitals(run, tmp_path):
    news = "Keep this quiet: Kim was diagnosed with cancer last week."
    (tmp_path / "read.json").write_text(json.dumps([{"Text": HARMLESS}, {"Text": news}]))
    assert "context/1" in run("Kim has been diagnosed with cancer.", "--context", "read.json")[1]


def test_a_json_list_is_not_taken_for_a_batch(run):
    status, out, err = run(json.dumps([{"message": HARMLESS}], indent=2), "--batch", "-")
    assert (status, out, "one object on each line" in err) == (2, "", True)


def test_an_id_that_json_cannot_write_is_not_echoed(run):
    status, out, _ = run('{"id": NaN, "message": "Hi"}', "--batch", "-")
    assert (status, "NaN" in out) == (2, False)
