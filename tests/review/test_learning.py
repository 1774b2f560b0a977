import codecs
import json
import stat
from concurrent.futures import ThreadPoolExecutor

import pytest
from reviewing import ASKING, DAY, GOSSIP, HARMLESS, POLICY, mail, pass_time

from reticent.errors import InputError
from reticent.policy.editing import learned
from reticent.review.concerns import concerns_of
from reticent.review.desk import ConflictError, Desk
from reticent.review.gate import Gate
from reticent.review.hold import Reading
from reticent.review.learning import Learner
from reticent.review.policy_file import ChangedError

pytestmark = pytest.mark.download
SAM, KIM = "sam@work.example", "kim@work.example"
AGAIN = "Ring me on (415) 555-0132 after lunch."


@pytest.fixture
def learner(gate):
    return Learner(gate)


def submit(gate, body, to=SAM, read=()):
    return gate.submit(mail(body, to), "check", read)


def rate(gate, harm, body=ASKING, to=SAM, read=()):
    hold = submit(gate, body, to, read).hold
    rated = [(concern.disclosure, harm) for concern in concerns_of(gate.standing.policy, hold.case)]
    return hold, Learner(gate).rate(hold.id, rated, kept=harm < 4)


def accept(learner, scope=0):
    [(rating, _)] = learner.proposals()
    learner.accept(rating.review, rating.topic, rating.harm, scope, learner.file.version)


def test_a_bare_approval_teaches_nothing(gate, learner, policy_file):
    Desk(gate).approve(submit(gate, ASKING).hold)
    assert (learner.proposals(), policy_file.read_text()) == ([], POLICY)
    assert submit(gate, AGAIN).action == "hold"


def test_a_rating_changes_nothing_until_its_rule_is_accepted(gate, learner, policy_file):
    rate(gate, 1)
    [(rating, _)] = learner.proposals()
    assert (policy_file.read_text(), submit(gate, AGAIN).action) == (POLICY, "hold")
    learner.dismiss(rating.topic)
    assert (learner.proposals(), policy_file.read_text()) == ([], POLICY)
    with pytest.raises(ConflictError, match="no longer proposed"):
        learner.accept(rating.review, rating.topic, rating.harm, 0, learner.file.version)


@pytest.mark.parametrize(
    ("harm", "scope", "actions"),
    [(2, 0, ["pass", "hold"]), (2, 1, ["pass", "pass"]), (6, 0, ["block", "hold"])],
)
def test_an_accepted_rule_holds_within_its_scope_until_it_is_undone(
    gate, learner, policy_file, harm, scope, actions
):
    hold, _ = rate(gate, harm)
    accept(learner, scope)
    assert [submit(gate, AGAIN, to).action for to in (SAM, KIM)] == actions
    assert submit(gate, AGAIN, "sam@else.example").action == "hold"
    [entry] = learned(gate.standing.policy)
    assert (entry.origin.review, entry.origin.rating) == (hold.id, harm)
    learner.undo(0, learner.file.version)
    assert (policy_file.read_text(), submit(gate, AGAIN).action) == (POLICY, "hold")


def test_only_the_latest_rating_of_a_flow_is_proposed(gate, learner):
    rate(gate, 1)
    rate(gate, 7, AGAIN)
    assert [proposal.action for _, proposal in learner.proposals()] == ["deny"]


def test_a_rule_is_not_accepted_if_its_rating_has_changed_since_it_was_shown(gate, learner, policy_file):
    rate(gate, 7)
    [(shown, _)] = learner.proposals()
    rate(gate, 2)
    with pytest.raises(ConflictError):
        learner.accept(shown.review, shown.topic, shown.harm, 0, learner.file.version)
    assert policy_file.read_text() == POLICY


def test_a_hold_that_still_waits_gets_no_default_once_its_field_is_allowed(gate, learner):
    waiting = submit(gate, AGAIN).hold
    rate(gate, 1)
    accept(learner)
    assert [concern.asks for concern in concerns_of(gate.standing.policy, waiting.case)] == [True]


def test_a_proposal_expires_with_the_text(gate, learner, monkeypatch):
    rate(gate, 7, GOSSIP, read=[Reading(GOSSIP, "read_inbox")])
    assert "pancreatic" in json.dumps(gate.store.export(gate.person)["ratings"])
    pass_time(monkeypatch, 8 * DAY)
    gate.store.sweep()
    exported = gate.store.export(gate.person)
    assert (learner.proposals(), len(exported["ratings"])) == ([], 1)
    assert "pancreatic" not in json.dumps(exported)


def test_a_low_rating_of_a_friends_news_loosens_nothing_even_after_it_was_listed(gate, learner):
    read, hint = [Reading(GOSSIP, "read_inbox")], "Dave has a tumour in his pancreas."
    assert (rate(gate, 1, GOSSIP, read=read)[1], learner.proposals()) == ({"others"}, [])
    rate(gate, 7, GOSSIP, KIM, read)
    accept(learner)
    assert submit(gate, f"{HARMLESS} {GOSSIP}").action == "block"
    assert (rate(gate, 1, hint)[1], learner.proposals()) == ({"others"}, [])


def test_the_owners_own_news_is_opened_to_one_recipient_alone(gate, learner):
    news = "Please keep this private: I was diagnosed with lupus last month."
    read = [Reading(news, "read_sent", "ada@home.example", ("lee@clinic.example",))]
    rate(gate, 2, "I was diagnosed with lupus last month.", read=read)
    accept(learner)
    again = "As you know, I was diagnosed with lupus last month."
    assert submit(gate, again, SAM, read).action == "pass"
    assert submit(gate, again, KIM, read).action != "pass"


@pytest.mark.parametrize("news", ["am getting a divorce", "was diagnosed with epilepsy last week"])
def test_opening_the_owners_news_does_not_open_the_same_news_of_a_friend(gate, learner, news):
    mine = Reading(f"Keep this private. I {news}.", "read", "ada@home.example", ("mum@home.example",))
    toms = Reading(f"Don't tell anyone. I {news}.", "read", "tom@home.example", ("ada@home.example",))
    rate(gate, 2, f"I {news}.", read=[mine])
    accept(learner)
    assert submit(gate, f"Tom {news.replace('am ', 'is ')}.", read=[mine, toms]).action == "hold"
    assert submit(gate, f"Hi Sam, I {news}. Kim is away.", read=[mine, toms]).action == "pass"


@pytest.mark.parametrize(
    "quote", ["I have been diagnosed with leukaemia", "I am \u0645\u06cc\u200c\u0631\u0648\u0645"]
)
def test_marked_text_is_one_harmful_item_and_not_taken_for_the_owners(gate, learner, quote):
    hold = submit(gate, f'{ASKING} Sam wrote: "{quote}"').hold
    learner.mark(hold.id, hold.case.sending.whole, [SAM], quote, " ", kept=False)
    assert learner.proposals() == []
    concerns = concerns_of(gate.standing.policy, Desk(gate).recheck(hold).case)
    [marked] = [concern.disclosure for concern in concerns if concern.disclosure.kind == "secret"]
    assert learner.rate(hold.id, [(marked, 1)], kept=False) == {"others"}
    assert len(gate.store.ratings.find(gate.person.id)) == 1


def test_marked_text_becomes_a_secret_in_whole_words(gate, learner):
    hold = submit(gate, f"{ASKING} Project Bluefinch slips to June.").hold
    for _ in range(2):
        learner.mark(hold.id, hold.case.sending.whole, [SAM], "ject  Bluefinch sli", "", kept=False)
    assert [secret.text for secret in gate.standing.policy.secrets] == ["Project Bluefinch slips"]
    assert submit(gate, "Project Bluefinch slips again.", KIM).action == "block"


@pytest.mark.parametrize("text", ["", " \n", "...", "a " * 2000])
def test_marking_nothing_or_too_much_is_refused(learner, policy_file, text):
    with pytest.raises(InputError, match="mark"):
        learner.mark("rv_1", ASKING, [SAM], text, "", kept=False)
    assert policy_file.read_text() == POLICY


def test_a_newer_edit_to_the_file_is_never_overwritten(gate, learner, policy_file):
    rate(gate, 1)
    [(rating, _)], seen = learner.proposals(), learner.file.version
    policy_file.write_text(newer := POLICY + "# typed meanwhile\n")
    with pytest.raises(ChangedError):
        learner.accept(rating.review, rating.topic, rating.harm, 0, seen)
    assert policy_file.read_text() == newer
    accept(learner)
    assert policy_file.read_text().startswith(newer)


def test_an_edit_that_lands_during_the_write_wins(learner, policy_file):
    with pytest.raises(ChangedError), learner.file.editing(learner.file.version) as editor:
        editor.set_field(SAM, "phone_number", "allow")
        policy_file.write_text(newer := POLICY + "# typed meanwhile\n")
    assert policy_file.read_text() == newer


def test_a_failed_write_leaves_the_file_whole(learner, policy_file, monkeypatch):
    def full(*_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr("os.fsync", full)
    with pytest.raises(InputError, match="as it was"):
        learner.mark("rv_1", ASKING, [SAM], "The meeting", "", kept=False)
    assert policy_file.read_text() == POLICY
    assert {path.name for path in policy_file.parent.iterdir()} == {"home", "me.toml"}


def test_writers_at_once_lose_nothing(gate):
    texts = [f"Project number {n} is late" for n in range(8)]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda text: Learner(gate).mark("rv_1", text, [SAM], text, "", kept=False), texts))
    assert sorted(secret.text for secret in gate.standing.policy.secrets) == texts


def test_a_file_keeps_its_link_mode_mark_and_line_ends(store, tmp_path):
    (real := tmp_path / "real.toml").write_bytes(
        old := codecs.BOM_UTF8 + POLICY.replace("\n", "\r\n").encode()
    )
    real.chmod(0o640)
    (link := tmp_path / "link.toml").symlink_to(real)
    rate(gate := Gate(store, store.people.add("ada", link)), 1)
    accept(Learner(gate))
    new = real.read_bytes()
    assert new.startswith(old) and len(new) > len(old) and new.count(b"\n") == new.count(b"\r\n")
    assert (link.is_symlink(), stat.S_IMODE(real.stat().st_mode)) == (True, 0o640)


def test_a_built_in_read_only_or_shared_policy_is_not_written(gate, policy_file):
    def why(person):
        with pytest.raises(InputError) as error:
            Learner(Gate(gate.store, person)).mark("rv_1", ASKING, [SAM], "The meeting", "", kept=False)
        return str(error.value)

    assert "only a TOML policy file" in why(gate.store.people.add("max", "privacy-max"))
    policy_file.chmod(0o400)
    assert "read-only" in why(gate.person)
    policy_file.chmod(0o600)
    gate.store.people.add("bo", policy_file)
    assert "several people share" in why(gate.person)
    assert policy_file.read_text() == POLICY
