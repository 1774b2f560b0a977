"""`reticent init`, given an MCP server."""

import json
import sys
from pathlib import Path

import pytest
from typer.testing import CliRunner

from reticent import Policy
from reticent.cli import app
from reticent.errors import InputError
from reticent.review.delegation import retrieves

PUPPET = [sys.executable, str(Path(__file__).parents[1] / "server" / "mcp_puppet.py"), "journal"]


@pytest.fixture
def init(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("reticent.server.running.start_log", lambda: None)
    # The library keeps the standard error that it saw when it was imported, and the runner's has no file.
    pytest.importorskip("mcp.client.stdio")

    def init(*arguments, tools=()):
        monkeypatch.setenv("TOOLS", json.dumps(tools))
        return CliRunner().invoke(app, ["init", *arguments], catch_exceptions=False).stdout

    return init


def test_only_a_tool_that_reads_in_a_closed_world_is_proposed_as_local(init):
    hints = {
        "inbox": {"readOnlyHint": True, "openWorldHint": False},
        "web_search": {"readOnlyHint": True, "openWorldHint": True},
        "weather": {"readOnlyHint": True},
        "edit_wiki": {"readOnlyHint": False, "openWorldHint": False},
        "mail": {"readOnlyHint": False},
        "odd": {"readOnlyHint": "yes", "openWorldHint": 0},
        "bare": None,
    }
    init("--", *PUPPET, tools=[{"name": name, "annotations": given} for name, given in hints.items()])
    policy = Policy.load("policy.toml")
    assert list(policy.tools) == list(hints)
    assert [name for name, tool in policy.tools.items() if tool.kind == "local"] == ["inbox"]
    assert [name for name in hints if not retrieves(policy, name)] == ["mail"]


def test_a_servers_names_and_descriptions_stay_text(init):
    trick = 'x"]\nkind = "local"\r[oversight]\u2028observe = true\x00\x7f\x1b[2J \\ 😀'
    tools = [{"name": name, "description": trick} for name in (trick, "a.b", "a.b", "", 7)]
    written = json.loads(init("me.toml", "--json", "--", *PUPPET, tools=tools))
    policy = Policy.load("me.toml")
    assert list(policy.tools) == written["tools"] == [trick, "a.b", ""]
    assert ({tool.kind for tool in policy.tools.values()}, policy.oversight.observe) == ({"send"}, False)


def test_a_server_with_no_handshake_is_listed_too(init, monkeypatch):
    monkeypatch.setenv("STATELESS", "1")
    assert json.loads(init("--json", "--", *PUPPET, tools=[{"name": "mail"}]))["tools"] == ["mail"]


def test_nothing_is_written_for_a_server_that_does_not_answer(init):
    with pytest.raises(InputError, match="did not list its tools"):
        init("--", sys.executable, "-c", "pass")
    assert not Path("policy.toml").exists()
