import pytest
from reviewing import DENIED, HARMLESS, POLICY, mail

from reticent.review.desk import Desk
from reticent.review.hold import Reading, Sending

pytestmark = pytest.mark.download

LOCAL = '[tools.read_mail]\nkind = "local"\n'
READ = Sending(tool="read_mail", args={})
REPLY = Sending(tool="reply", args={"body": HARMLESS})
TEXT = Sending(HARMLESS, to=("sam@work.example",))


def rule(to, level):
    return f'[[rules]]\nto = "{to}"\ndelegation = "{level}"\n'


@pytest.fixture
def actions(gate, policy_file):
    def actions(level, more, *sendings, read=()):
        policy_file.write_text(f'{POLICY}[oversight]\ndelegation = "{level}"\n{more}')
        return " ".join(gate.standing.judge(sending, read).action for sending in sendings)

    return actions


@pytest.mark.parametrize(
    ("level", "expected"),
    [
        ("AAA", "pass pass pass pass block"),
        ("AAH", "pass hold hold pass block"),
        ("ahh", "pass block block pass block"),
        ("HAA", "block pass pass pass block"),
    ],
)
def test_a_persons_level_governs_reading_and_sending_but_never_opens_a_field(actions, level, expected):
    own = mail(HARMLESS, "ada@home.example")
    assert actions(level, LOCAL, READ, mail(HARMLESS), TEXT, own, mail(DENIED)) == expected


@pytest.mark.parametrize(
    ("level", "action"), [("AAA", "pass"), ("AAH", "hold"), ("AHH", "block"), ("HAA", "pass")]
)
def test_a_tools_or_a_recipients_level_replaces_the_persons(actions, level, action):
    tool = f'[tools.send_mail]\ndelegation = "{level}"'
    assert actions("AAH", tool, mail(HARMLESS), REPLY) == f"{action} hold"
    other = mail(HARMLESS, "lee@clinic.example")
    assert actions("AAH", rule("*@work.example", level), mail(HARMLESS), other) == f"{action} hold"


@pytest.mark.parametrize(
    ("level", "action"), [("AAA", "pass"), ("AAH", "hold"), ("AHH", "block"), ("HAA", "block")]
)
def test_a_local_tool_follows_its_own_level(actions, level, action):
    assert actions("HAA", f'{LOCAL}delegation = "{level}"', READ) == action


def test_the_stricter_of_a_tool_and_its_recipients_holds(actions):
    tool = '[tools.send_mail]\ndelegation = "{}"\n'.format
    assert actions("AAA", tool("AAH") + rule("*", "AAA"), mail(HARMLESS)) == "hold"
    both = mail(HARMLESS, ["lee@clinic.example", "sam@work.example"])
    assert actions("AAA", tool("AAA") + rule("*@work.example", "AHH"), both) == "block"


def test_an_exact_address_beats_a_glob(actions):
    rules = rule("*@work.example", "AHH") + rule("sam@work.example", "AAA")
    assert actions("AAA", rules, mail(HARMLESS), mail(HARMLESS, "kim@work.example")) == "pass block"


def test_an_unknown_recipient_might_be_one_who_needs_review(actions):
    assert actions("AAA", rule("boss@work.example", "AHH"), REPLY, mail(HARMLESS)) == "hold pass"


def test_a_recipient_at_haa_is_held_once_the_agent_has_retrieved(actions):
    for tool, action in (("send_mail", "pass"), ("read_mail", "hold"), (None, "hold")):
        assert actions("AAA", rule("*@work.example", "HAA"), TEXT, read=[Reading("Done.", tool)]) == action


def test_under_haa_an_unlisted_tool_retrieves_unless_its_name_only_sends(actions):
    calls = [Sending(tool=name, args={}) for name in ("sendMessage", "get_post", "calendar", "book_table")]
    assert actions("HAA", "", *calls) == "pass block block pass"


def test_a_message_held_only_for_review_goes_unedited(actions, gate):
    actions("AAH", "")
    approved = Desk(gate).approve(gate.submit(TEXT, "chat", ()).hold, safer=True)
    assert not gate.claim(approved.id, "chat").case.edited
