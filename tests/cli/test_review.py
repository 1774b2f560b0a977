import json
import shlex
import sys
import tempfile
from contextlib import closing
from dataclasses import replace

import pytest
from reviewing import ASKING, DAY, DENIED, GOSSIP, HARMLESS, POLICY, case, mail, pass_time

from reticent.cli.terminal import quoted
from reticent.guard.verdict import Finding, Verdict
from reticent.review.gate import Gate
from reticent.review.hold import Case, Reading, Sending
from reticent.review.store import Store

download = pytest.mark.download


@pytest.fixture
def gate(tmp_path):
    (tmp_path / "me.toml").write_text(POLICY)
    with closing(Store()) as store:
        yield Gate(store, store.people.owner_of(tmp_path / "me.toml"))


@pytest.fixture
def add(gate):
    return lambda kept=None, person=gate.person: gate.store.holds.add(person.id, "chat", kept or case(), DAY)


@pytest.fixture
def held(gate):
    return lambda sending, via="chat": gate.submit(sending, via, gate.context()).hold.id


@pytest.fixture
def editor(tmp_path, monkeypatch):
    """Sets an editor that writes a text, once it has seen that the file is private. Gives the drafts."""
    (tmp_path / "drafts").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "drafts"))

    def editor(text):
        code = "import os, sys; assert not os.stat(sys.argv[2]).st_mode & 0o77; "
        code += "print(sys.argv[1], file=open(sys.argv[2], 'w'))"
        monkeypatch.setenv("VISUAL", shlex.join([sys.executable, "-c", code, text]))
        return tmp_path / "drafts"

    return editor


def ids(result):
    return [hold["id"] for hold in json.loads(result[1])]


def test_an_empty_queue_says_so_and_adds_nobody(reticent, database):
    assert reticent("review", "--database", database)[:2] == (0, "Nothing awaits review.\n")
    assert reticent("review", "--database", database, "log", "--json")[1] == "[]\n"
    assert reticent("review", "--policy", "privacy-max", "--database", database)[0] == 2
    assert reticent("people", "list", "--json", "--database", database)[1] == "[]\n"


def test_the_list_has_what_needs_attention(reticent, gate, add):
    over, waiting = gate.store.holds.move(add(case("one")), "rejected"), add(case("two"))
    assert json.loads(reticent("review", "--json")[1]) == [waiting.as_dict()]
    assert ids(reticent("review", "list", "--json", "--all")) == [waiting.id, over.id]
    assert ids(reticent("review", "list", "--json", "--all", "--limit", 1)) == [waiting.id]
    assert ids(reticent("review", "list", "--json", "--state", "Rejected")) == [over.id]
    assert reticent("review", "list", "--state", "lost")[0] == 2
    row = reticent("review")[1].splitlines()[1].split()
    assert row[:2] + row[4:] == [waiting.id, "held", "send_mail", "sam@work.example", "phone_number"]


def test_flags_narrow_to_one_person_and_an_id_needs_none(reticent, gate, add):
    mine, bobs = add(), add(person=gate.store.people.add("bob", "privacy-max"))
    assert ids(reticent("review", "--json", "--policy", "me.toml")) == [mine.id]
    assert ids(reticent("review", "--json", "--person", "Bob")) == [bobs.id]
    assert " bob " in reticent("review")[1]
    assert [reticent("review", "show", bobs.id, *flags)[0] for flags in ([], ["--person", "me"])] == [0, 2]
    for command in (["export"], ["erase", "--yes"]):
        assert "--person" in reticent("review", *command)[2]


def test_the_start_of_an_id_will_do_if_it_is_unique(reticent, add):
    hold = add()
    for typed in (hold.id[:8].upper(), hold.id[3:7], f" {hold.id} "):
        assert json.loads(reticent("review", "show", typed, "--json")[1])["id"] == hold.id
    assert {reticent("review", "show", typed)[0] for typed in ("", "rv_", "%", "\x00")} == {2}
    firsts = [add(case(str(number))).id[3] for number in range(17)]
    assert "type more" in reticent("review", "reject", max(firsts, key=firsts.count))[2]


def test_a_broken_or_missing_policy_is_explained_and_holds_can_still_be_rejected(reticent, add, tmp_path):
    hold = add()
    (tmp_path / "me.toml").write_text("[policy")
    assert "not valid TOML" in reticent("review")[2]
    assert reticent("review", "approve", hold.id)[0] == 2
    (tmp_path / "me.toml").unlink()
    assert reticent("review", "reject", hold.id, "--policy", "me.toml")[0] == 0


def test_an_expired_hold_shows_why_and_not_what(reticent, add, monkeypatch):
    hold = add()
    pass_time(monkeypatch, 2 * DAY)
    assert ids(reticent("review", "--json")) == []
    out = reticent("review", "show", hold.id)[1]
    assert ("expired" in out, "needs approval" in out, "555-0132" in out) == (True, True, False)


def test_what_an_agent_wrote_stays_text(reticent, gate, add):
    bad = "[bold]x\x1b[2J\x9b\u202e\u200f\U000e0041\ud83d\rFAKE\u2028FAKE\x85FAKE\nFAKE"
    finding = Finding("context/0", bad, bad, 0, 1, 1.0, "a reason", "hold", what=bad)
    sending = Sending(tool=bad, args={bad: bad, "list": [bad]}, task=bad, instruction=bad, before=bad)
    evil = Case(sending, Verdict("hold", 1.0, (finding,), {bad: "x"}, (bad,)), (Reading(bad, bad, bad),))
    message = replace(evil, sending=Sending(bad))
    gate.store.history.add(gate.person.id, "chat", evil, False, None)
    for command in (["show", add(evil).id], ["show", add(message).id], ["list"], ["log"]):
        status, out, _ = reticent("review", *command)
        assert (status, "[bold]x\\x1b[2J" in out, out.replace("\n", "").isprintable()) == (0, True, True)
        assert not any(line.lstrip().startswith("FAKE") for line in out.splitlines())


def test_a_long_line_keeps_its_margin_in_a_terminal(monkeypatch):
    monkeypatch.setenv("COLUMNS", "40")
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    text = "word " * 20 + " " * 50 + "Findings:" + "x" * 90
    lines = list(quoted(text))
    assert all(line.startswith("  | ") and len(line) <= 40 for line in lines)
    assert "".join(line[4:] for line in lines).replace(" ", "") == text.replace(" ", "")


@download
def test_show_has_all_that_a_decision_needs_and_its_commands_run(reticent, gate, held):
    gate.remember([Reading(GOSSIP, "read_mail", "dave@home.example")])
    hold = held(mail(f"{ASKING}\n{GOSSIP}"), "mcp:mail")
    out = reticent("review", "show", hold)[1]
    for part in ("sam@work.example", ASKING, "read_mail, from dave@home.example", "safer", "will be deleted"):
        assert part in out
    safer = next(line for line in out.splitlines() if "--safer" in line)
    status, out, _ = reticent(*safer.split()[1:])
    assert (status, "MCP proxy" in out) == (0, True)
    assert gate.claim(hold, "mcp:mail").case.sending.args["body"].strip() == HARMLESS


@download
def test_a_second_or_stale_approval_does_nothing(reticent, held):
    hold = held(mail(ASKING))
    assert reticent("review", "approve", hold, "--revision", 7)[0] == 2
    assert json.loads(reticent("review", "approve", hold, "--json")[1])["state"] == "approved"
    status, out, _ = reticent("review", "approve", hold, "--json")
    assert (status, json.loads(out)) == (2, {"error": "it is already approved, so nothing was done"})


@download
def test_an_edit_is_approved_only_if_nothing_but_delegation_is_found(reticent, gate, held, tmp_path):
    (tmp_path / "me.toml").write_text(POLICY + '[oversight]\ndelegation = "AAH"')
    hold = held(Sending(ASKING))
    for text, found in ((DENIED, "blocks it"), (f"Hello. {ASKING}", "phone_number")):
        status, out, err = reticent("review", "edit", hold, "--message", text, "--approve")
        assert (status, found in out + err, gate.store.holds.get(hold).state) == (1, True, "held")
    assert reticent("review", "edit", hold, "--file", "-", "--approve", piped=f"{HARMLESS}\r\n")[0] == 0
    assert gate.claim(hold, "chat").case.sending.message == HARMLESS


@pytest.mark.parametrize(
    "flags",
    [
        [],
        ["--message", "x"],
        ["--args", ""],
        ["--args", "[]"],
        ["--args", "null"],
        ["--args", '""'],
        ["--file", "no"],
    ],
)
def test_a_bad_edit_changes_nothing(reticent, gate, add, flags):
    hold = add()
    assert reticent("review", "edit", hold.id, *flags)[0] == 2
    assert gate.store.holds.get(hold.id) == hold


@download
def test_a_refused_edit_keeps_the_typing_and_a_good_one_leaves_no_file(reticent, gate, held, editor):
    hold, drafts = held(mail(ASKING)), editor(json.dumps(mail(HARMLESS).args))
    assert reticent("review", "edit", hold, typed="")[0] == 0
    assert not list(drafts.iterdir())
    editor('{"body": "An hour of typing."')
    status, _, err = reticent("review", "edit", hold, typed="")
    (kept,) = drafts.glob("*/*")
    assert (status, f"--file {kept}" in err, "An hour" in kept.read_text()) == (2, True, True)


def test_leaving_the_editor_without_a_change_approves_nothing(reticent, gate, add, editor):
    hold, drafts = add(replace(case(), sending=Sending(HARMLESS))), editor(HARMLESS)
    assert reticent("review", "edit", hold.id, "--approve", typed="")[0] == 2
    assert (gate.store.holds.get(hold.id), list(drafts.iterdir())) == (hold, [])


def test_the_log_tells_what_observing_would_have_stopped(reticent, gate):
    gate.store.history.add(gate.person.id, "chat", case(), True, None)
    assert "would hold" in reticent("review", "log")[1]
    assert json.loads(reticent("review", "log", "--json")[1])[0]["observed"]


def test_an_export_is_whole_and_private_and_replaces_no_file(reticent, add, tmp_path):
    hold = add()
    assert reticent("review", "export", "--out", "all.json")[0] == 0
    assert json.loads((tmp_path / "all.json").read_text())["holds"] == [hold.as_dict()]
    assert (tmp_path / "all.json").stat().st_mode & 0o077 == 0
    assert reticent("review", "export", "--out", "me.toml")[0] == 2


def test_erasing_asks_first_and_leaves_no_text(reticent, gate, add, home):
    add()
    assert [reticent("review", "erase", **answer)[0] for answer in ({}, {"typed": "no\n"})] == [2, 2]
    assert gate.store.holds.find()
    assert reticent("review", "erase", typed="yes\n")[0] == 0
    assert not any(b"555-0132" in path.read_bytes() for path in home.iterdir())


def test_suggested_commands_do_not_print_the_databases_password(reticent, postgres):
    with closing(Store(postgres)) as store:
        hold = store.holds.add(store.people.add("ada", "privacy-max").id, "chat", case(), DAY)
    out = reticent("review", "show", hold.id, "--database", postgres)[1]
    assert "--database URL" in out and "://" not in out


@pytest.mark.parametrize("hidden", "\xad\u200c\u200d\ufe01\ufe0f\u3164", ids=ascii)
def test_an_invisible_character_is_escaped(hidden):
    assert next(quoted(f"a{hidden}b")).isascii()


def test_show_names_the_server_and_the_items_even_when_the_text_is_gone(reticent, add, monkeypatch):
    kept = case()
    findings = (*kept.verdict.findings, replace(kept.verdict.findings[0], item="context/0"))
    sending = replace(kept.sending, envelope={"server": "work (mail.example)"})
    hold = add(Case(sending, replace(kept.verdict, findings=findings)))
    for _ in range(2):
        shown = reticent("review", "show", hold.id)[1]
        assert all(words in shown for words in ("work (mail.example)", "phone_number", "the agent read"))
        assert "context/0" not in shown
        pass_time(monkeypatch, 2 * DAY)
