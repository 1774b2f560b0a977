"""Each guide's commands run, with no network, and print what the guide shows."""

import json
import re

import pytest
from browsing import chromium
from guides.following import shows
from playwright.sync_api import expect

from reticent.engine import load
from reticent.hub import DEFAULT_MODEL

pytestmark = pytest.mark.download


def test_a_mail_agent_is_observed_then_stopped_and_learns_a_rule(follow):
    guide = follow("mail-agent.md", "base")
    guide.run()
    policy = guide.folder / "me.toml"
    policy.write_text(f"{policy.read_text()}\n{guide.block('toml')}")
    guide.run()
    (outbox := guide.folder / "outbox.jsonl").unlink()
    policy.write_text(policy.read_text().replace("\nobserve = true", "\nobserve = false"))
    guide.run()
    _, (_, served) = guide.run()
    with chromium() as browser:
        page = browser.new_page()
        page.goto(re.search(r"http\S+", served)[0])
        page.get_by_label("2: Very harmless").check()
        for button in ("Send as it is", "Accept the rule"):
            page.get_by_role("button", name=button, exact=True).click()
        expect(page.get_by_text("The rule is in your policy file")).to_be_visible(timeout=30_000)
    guide.run()
    assert sorted(json.loads(line)["body"] for line in outbox.read_text().splitlines()) == [
        "Four on Sunday, please. I am allergic to peanuts.",
        "The meeting starts at ten.",
        "Two at eight, please. I am allergic to peanuts.",
    ]
    assert guide.blocks == []


def test_an_assistant_answers_for_fields_of_its_owners_choosing(follow, capsys):
    load(DEFAULT_MODEL)  # the first download
    guide = follow("private-assistant.md", "local")
    (guide.folder / "sam.toml").write_text(guide.block("toml"))
    guide.run()
    guide.run()
    exec(guide.block("python"), {})
    assert capsys.readouterr().out == guide.block("text")
    assert guide.blocks == []


@pytest.mark.parametrize(
    ("shown", "matches"),
    [
        ("one   two\n...\nrv_ab is held ...", True),
        ("rv_ab is held ...\none two", False),
        ("one", False),
        ("rv_ab is sent ...", False),
    ],
)
def test_output_is_compared_by_whole_lines_in_order(shown, matches):
    assert shows("one two\nthree\nrv_12 is held until noon\n", shown) == matches
