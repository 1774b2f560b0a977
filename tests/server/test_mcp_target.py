import sys

import pytest

from reticent.errors import InputError
from reticent.server.mcp.target import Target


@pytest.mark.parametrize(
    ("arguments", "same"),
    [
        (["/srv/mail.py"], True),
        (["-y", "@scope/files", "/srv/notes"], True),
        (["mail.py"], False),
        (["-m", "mail"], False),
        (["/srv/mail.py", "--box=work/inbox"], False),
        (["/srv/mail.py", "."], False),
    ],
)
def test_the_folder_counts_unless_the_command_means_the_same_anywhere(tmp_path, monkeypatch, arguments, same):
    before = Target.of([sys.executable, *arguments], None).via
    monkeypatch.chdir(tmp_path)
    assert (Target.of([sys.executable, *arguments], None).via == before) == same


def test_a_name_tells_accounts_apart_and_a_new_token_does_not(monkeypatch):
    def via(token, name=None, url="https://mail.example/mcp"):
        monkeypatch.setenv("MAIL_AUTH", token)
        return Target.of([], url, ["Authorization:MAIL_AUTH"], name).via

    assert via("old") == via("new")
    assert len({via("a"), via("a", "work"), via("a", "home"), via("a", "work", "https://chat.example")}) == 4


@pytest.mark.parametrize(
    ("command", "url", "headers", "cause"),
    [
        ([], None, [], "give the MCP server"),
        ([sys.executable], "https://mail.example", [], "give the MCP server"),
        (["no-such-hunter2"], None, [], "not found"),
        ([sys.executable], None, ["A:PATH"], "goes with --url"),
        ([], "ftp://hunter2.example", [], "must be like"),
        ([], "https://ada:hunter2@mail.example", [], "move the URL's password"),
        ([], "https://mail.example", ["Authorization:Bearer hunter2"], "NAME:VARIABLE"),
        ([], "https://mail.example", ["Authorization:hunter2"], "NAME:VARIABLE"),
    ],
)
def test_bad_flags_name_the_fix_and_quote_nothing(command, url, headers, cause):
    with pytest.raises(InputError, match=cause) as error:
        Target.of(command, url, headers)
    assert "hunter2" not in str(error.value)


def test_a_reviewer_is_shown_the_name_and_the_program_or_host_alone():
    assert Target.of([], "https://mail.example/token?key=1", name="work").label == "work (mail.example)"
    assert Target.of([sys.executable, "--token=1"], None).label.startswith("python")
    assert "token" not in Target.of([sys.executable, "--token=1"], None).label
    assert Target.of(["sh", "/home/ada/mail.sh", "token.sh"], None).label == "sh mail.sh"
