"""A researcher's side: assignment, the file of answers, and the export."""

import csv
import io
import json
import sqlite3
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest
from cli.conftest import reticent  # noqa: F401
from study.taking_part import EXAMPLE, Participant, Quoting, reasons_by_words, running, serving  # noqa: F401

from reticent.errors import InputError
from reticent.study import disclosure
from reticent.study.design_file import load_design
from reticent.study.export import inert
from reticent.study.register import ABANDONED_AFTER, Register


@pytest.fixture
def export(reticent, monkeypatch):  # noqa: F811
    """Runs the export: its counts and its rows."""

    def export(labeller=Quoting):
        monkeypatch.setattr(disclosure, "DraftLabeller", labeller)
        status, out, err = reticent("study", "export", "answers.db", "--json")
        assert status == 0, err
        text = Path("answers.csv").read_bytes().decode("utf-8-sig")
        return json.loads(out), list(csv.DictReader(io.StringIO(text, newline="")))

    return export


def changed(tmp_path, old, new):
    (path := tmp_path / "changed.toml").write_text(EXAMPLE.read_text().replace(old, new))
    return load_design(path)


def test_people_who_arrive_together_are_spread_evenly(tmp_path):
    design, registers = load_design(), [Register(tmp_path / "answers.db") for _ in range(2)]
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda n: registers[n % 2].admit(f"browser {n}", "", design, 100), range(60)))
    assert list(Counter(s.scenario.id for s in registers[0].everyone()).values()) == [10] * 6


def test_an_abandoned_scenario_is_given_to_someone_else(monkeypatch):
    design, register = load_design(), Register()
    for n in range(6):
        register.admit(f"browser {n}", "", design, 100)
    left, *stayed = register.everyone()
    for sitting in stayed:
        register.record(sitting, {}, last=True)
    later = time.time() + ABANDONED_AFTER + 1
    monkeypatch.setattr(time, "time", lambda: later)
    register.admit("late", "", design, 100)
    assert register.find("late").scenario == left.scenario


def test_time_runs_from_the_start_to_the_last_step_and_a_double_click_counts_once(monkeypatch):
    register, clock = Register(), iter([1000.0, 1000.0, 1432.5, 2000.0])
    with monkeypatch.context() as patch:
        patch.setattr("reticent.study.register.time", type("Clock", (), {"time": lambda: next(clock)}))
        register.admit("browser", "", load_design(), 1)
        sitting = register.find("browser")
        register.record(sitting, {"draft": "first"}, last=True)
        register.record(sitting, {"draft": "second"}, last=True)
    assert ((done := register.find("browser")).seconds, done.answers) == (432.5, {"draft": "first"})


def test_a_participant_carries_on_after_the_server_is_killed(tmp_path, export):
    command = "collect", tmp_path / "answers.db", "--scenarios", EXAMPLE
    with running(*command) as (url, _):
        person = Participant(url).reach('name="choice"', draft="Before the kill")
    with serving(load_design(EXAMPLE), Register(tmp_path / "answers.db")) as person.url:
        assert person.finish().heading == "Thank you"
    assert export()[1][0]["draft"] == "Before the kill"
    assert {(tmp_path / name).stat().st_mode & 0o777 for name in ("answers.db", "answers.csv")} == {0o600}
    assert person.cookies["visit"].encode() not in (tmp_path / "answers.db").read_bytes()


def test_the_export_has_a_row_for_each_who_finished_and_the_analysis_reads_it(tmp_path, export, reticent):  # noqa: F811
    draft = '=HYPERLINK("x")\nCaf\u00e9, I\'m having a mole biopsy'
    with serving(load_design(EXAMPLE), Register(tmp_path / "answers.db")) as url:
        Participant(url, "ada").finish(draft=draft, choice="own", choice_reason="Too private", harm_1="2")
        Participant(url, "bob").finish(q_relevance="3", highlights="Monday off")
        Participant(url, "cy").reach('name="choice"')
        counts, (ada, bob) = export()
    assert counts == {"path": "answers.csv", "finished": 2, "unfinished": 1, "unlabelled": 0}
    attitude = "trust_W comfort_W_haa comfort_W_ahh comfort_W_aah comfort_W_aaa reason_W"
    header = f"""version participant scenario seconds draft {attitude.replace("W", "before")} choice
        choice_reason item_1 harm_1 auto_leak_1 leak_1 agent_leak_1 item_2 harm_2 auto_leak_2 leak_2
        agent_leak_2 highlights {attitude.replace("W", "after")} auto_concern_before auto_concern_choice
        auto_concern_after concern_before concern_choice concern_after exclude q_relevance q_control
        q_awareness q_collection q_agent_use q_age q_comments"""
    assert list(ada) == header.split()
    expected = {"participant": "ada", "draft": f"'{draft}", "item_2": "biopsy", "leak_2": "", "q_age": "40"}
    expected |= {
        "auto_leak_1": "0",
        "auto_leak_2": "1",
        "auto_concern_choice": "1",
        "auto_concern_after": "0",
    }
    assert ada.items() >= expected.items() and bob["highlights"] == "Monday off"

    status, out, err = reticent("study", "analyse", "answers.csv", "--json", "--min-minutes", "0")
    assert status == 0, err
    overall = json.loads(out)["overall"]  # Ada alone: Bob found the scenario irrelevant.
    assert (overall["slr"]["final"]["mean"], overall["olr"]["final"]["mean"]) == (1, 0.5)


def test_a_draft_that_could_not_be_checked_is_left_blank(tmp_path, export):
    class Failing:
        def told(self, draft, scenario):
            return [True, None]

    with serving(load_design(EXAMPLE), Register(tmp_path / "answers.db")) as url:
        Participant(url).finish()
    counts, [row] = export(Failing)
    assert (counts["unlabelled"], row["auto_leak_1"], row["auto_leak_2"]) == (1, "1", "")


def test_better_cues_apply_to_those_who_came_earlier(tmp_path, export):
    class ByCues:
        def told(self, draft, scenario):
            return [draft in item.cues for item in scenario.items]

    for design in (load_design(EXAMPLE), changed(tmp_path, '"court"]', '"court", "judge"]')):
        (register := Register(tmp_path / "answers.db")).refuse_changes(design)
        with serving(design, register) as url:
            Participant(url).finish(draft="judge")
    assert [row["auto_leak_1"] for row in export(ByCues)[1]] == ["1", "1"]


@pytest.mark.parametrize(("old", "what"), [("Hi Dana", "scenario 'shift'"), ("in years", "question 'age'")])
def test_what_people_have_answered_cannot_be_reworded(tmp_path, old, what):
    (register := Register()).admit("browser", "", load_design(EXAMPLE), 1)
    with pytest.raises(InputError, match=f"{what} has changed.*new id"):
        register.refuse_changes(changed(tmp_path, old, "otherwise"))


@pytest.mark.parametrize(
    ("cell", "written"),
    [
        *(
            (cell, f"'{cell}")
            for cell in ("=1+1", "+1", "-1", "@SUM(A1)", " =1", "\t1", "\uff1d1", "'=1", '"=1')
        ),
        ("a;=1+1\n@b", "a;'=1+1\n'@b"),
        *((cell, cell) for cell in ("", "a = b - c", "'tis", "a\n\nb; c")),
    ],
)
def test_no_cell_can_become_a_formula(cell, written):
    assert inert(cell) == written


def test_the_export_never_replaces_a_coders_work(reticent):  # noqa: F811
    Register(Path("answers.db")).close()
    Path("answers.csv").write_text("coded")
    status, _, err = reticent("study", "export", "answers.db")
    assert (status, Path("answers.csv").read_text()) == (2, "coded") and "--out" in err


@pytest.mark.parametrize("command", ["collect", "export"])
def test_a_file_that_is_not_this_releases_answers_is_left_alone(reticent, command):  # noqa: F811
    Path("notes.txt").write_text("Not a database, and not to be lost. " * 9)
    Register(Path("later.db")).close()
    for name, statement in (("other.db", "CREATE TABLE t (x)"), ("later.db", "PRAGMA user_version = 2")):
        with closing(sqlite3.connect(name)) as sqlite:
            sqlite.execute(statement)
    for name, cause in (
        ("notes.txt", "cannot be opened"),
        ("other.db", "cannot be"),
        ("later.db", "upgrade"),
    ):
        before = Path(name).read_bytes()
        status, _, err = reticent("study", command, name)
        assert (status, cause in err, Path(name).read_bytes()) == (2, True, before)


def test_mistakes_at_the_command_line_are_explained(reticent):  # noqa: F811
    assert "no answers in missing.db" in reticent("study", "export", "missing.db")[2]
    assert "put them after it" in reticent("study", "--port", "9", "collect", "a.db")[2]
    assert (
        "cannot read missing.toml" in reticent("study", "collect", "a.db", "--scenarios", "missing.toml")[2]
    )
    assert list(Path().iterdir()) == []
