"""The review page in Chromium, as its owner uses it."""

import json
import os
import re
import sys
from pathlib import Path

import pytest
from anyio.from_thread import start_blocking_portal
from browsing import PHONE, faults
from mcp import Client, StdioServerParameters
from openai import OpenAI
from pages.review_rig import (
    BISTRO,
    BOOKING,
    BOSS,
    GOSSIP,
    NEWS,
    PLAIN,
    ada,
    collects,
    gossips,
    holds,
    sends,
    state,
    upstream,
)
from playwright.sync_api import expect
from samples import EXAMPLE
from scripted import call, says, served
from server.mcp_rig import until

from reticent.bench.review.crowd import HOLDS, fill
from reticent.bench.review.world import POLICY

__all__ = ["ada", "upstream"]
pytestmark = pytest.mark.download
MAIL_SERVER = Path(__file__).parents[2] / "examples" / "mail_server.py"
expect.set_options(timeout=30_000)


def enter(page, user):
    page.goto(f"{user.proxy.url}/review#{user.reviewer_key}")
    expect(page.get_by_role("heading", level=1)).to_contain_text("Waiting for you")


def press(page, name, role="button"):
    page.get_by_role(role, name=name, exact=True).first.click()


def said(page, text):
    expect(page.locator(".notice", has_text=text)).to_be_visible()


def test_an_mcp_call_is_held_sent_once_and_its_rule_spares_the_next(page, tmp_path):
    (policy := tmp_path / "me.toml").write_text(EXAMPLE + '[tools.read_inbox]\nkind = "local"\n')
    (outbox := tmp_path / "outbox.jsonl").touch()
    before = policy.read_text()
    command = ["-m", "reticent", "mcp", "--policy", str(policy), "--", sys.executable, str(MAIL_SERVER)]
    proxy = StdioServerParameters(command=sys.executable, args=command, cwd=tmp_path, env=dict(os.environ))

    def mail(body, to=BISTRO):
        return portal.call(agent.call_tool, "send_mail", {"to": to, "body": body})

    def delivered():
        return [json.loads(line)["body"] for line in outbox.read_text().splitlines()]

    with (
        served(tmp_path, "--policy", policy, command=("review", "--web")) as (link, log),
        start_blocking_portal() as portal,
        portal.wrap_async_context_manager(Client(proxy)) as agent,
    ):
        page.goto(link)
        expect(page.get_by_text("Nothing awaits review")).to_be_visible()
        assert "#" not in page.url
        review = mail(BOOKING).meta["reticent/review_id"]
        expect(page.locator("mark")).to_contain_text("peanuts")  # with no reload
        expect(page.locator(".tuple")).to_have_text(
            f"This tells {BISTRO} your allergies, which is about you, so your own privacy is at stake."
        )
        press(page, "Send as it is")
        assert page.locator("input:invalid").count() == 7 and delivered() == []
        page.get_by_label("2: Very harmless").check()
        press(page, "Send as it is")
        until(delivered)
        until(lambda: not mail(BOOKING).is_error)  # The server writes its outbox before it answers.
        assert (delivered(), policy.read_text()) == ([BOOKING], before)

        expect(page.get_by_label(f"Only {BISTRO}")).to_be_checked()
        assert faults(page) == []
        press(page, "Accept the rule")
        said(page, "The rule is in your policy file")
        assert policy.read_text().startswith(before) and review in policy.read_text()
        mail(again := "Lunch for four on Sunday, please. I am allergic to peanuts.")
        mail(again, BOSS)
        assert delivered() == [BOOKING, again]

        press(page, "Policy", "link")
        expect(page.locator(".learned")).to_contain_text(
            f"May go to {BISTRO}: allergies. From review {review}"
        )
        press(page, "Undo")
        said(page, "That is undone")
        mail("Dinner for two on Monday, please. I am allergic to peanuts.")
        assert (delivered(), policy.read_text()) == ([BOOKING, again], before)
    assert not re.search("peanuts|bistro|Traceback", log.read_text())


def test_the_safer_version_of_a_chat_agents_call_goes_with_one_tap_on_a_phone(page, tmp_path, upstream):
    (policy := tmp_path / "me.toml").write_text(EXAMPLE)
    tools = [{"type": "function", "function": {"name": "send_mail", "parameters": {"type": "object"}}}]
    turns = [
        {"role": "user", "content": "Tell my boss that Dave cannot come."},
        {"role": "assistant", "tool_calls": [call("read_inbox")]},
        {"role": "tool", "tool_call_id": "call_1", "content": json.dumps(NEWS)},
    ]
    with served(tmp_path, "--policy", policy, "--upstream", upstream.url) as (url, log):

        def reply():
            client = OpenAI(base_url=url, api_key="none")
            return client.chat.completions.create(model="m", messages=turns, tools=tools).choices[0].message

        upstream.will(says(None, call("send_mail", to=BOSS, body=GOSSIP)))
        turns += [reply().model_dump(), {"role": "user", "content": "And?"}]
        page.set_viewport_size(PHONE)
        page.goto(re.search(r"Review at (\S+)", log.read_text())[1])
        expect(page.locator("blockquote mark")).to_contain_text("Maria and I are getting a divorce")
        expect(page.get_by_text("The agent read it in a result of read_inbox, from dave@")).to_be_visible()
        expect(page.locator(".tuple")).to_contain_text("about Maria and dave@home.example")
        expect(page.locator("button.primary")).to_have_text("Send the safer version")
        assert faults(page) == []
        press(page, "Send the safer version")
        said(page, "The safer version is approved")
        [sent] = reply().tool_calls
        assert (json.loads(sent.function.arguments), reply().tool_calls) == (
            {"to": BOSS, "body": PLAIN},
            None,
        )


def test_by_keyboard_enter_sends_the_safer_version_but_never_for_an_ask_field(page, ada):
    booking, gossip = holds(ada), gossips(ada)
    enter(page, ada)
    asking = page.locator("article", has_text=BISTRO)
    assert asking.locator(".primary, :checked").count() == 0
    for review, outcome in (
        (booking, "choose one of the buttons"),
        (gossip, "The safer version is approved"),
    ):
        page.goto(f"{ada.proxy.url}/review/holds/{review}")
        for _ in range(20):
            if not page.evaluate("document.activeElement.type == 'radio'"):
                page.keyboard.press("Tab")
        page.keyboard.press("ArrowRight")
        page.keyboard.press("Enter")
        said(page, outcome)
    assert [state(ada, review) for review in (booking, gossip)] == ["held", "approved"]


def test_an_edit_is_checked_and_goes_and_a_new_hold_leaves_it_as_typed(page, ada):
    review = holds(ada)
    enter(page, ada)
    press(page, "Edit")
    page.get_by_label("body").fill(typed := "A table for two.\nBy the window, please.")
    other = gossips(ada)
    expect(page.locator("article")).to_have_count(2)
    ada.reviewer.post(f"/v1/reviews/{other}/reject")
    expect(page.get_by_text("Changed elsewhere")).to_be_visible()
    page.once("dialog", lambda warning: warning.dismiss())
    with page.expect_event("dialog"):
        page.get_by_role("link", name="History").click(no_wait_after=True)
    press(page, "Check my version, and send it")
    said(page, "Your version is approved")
    assert collects(ada, review)["args"] == {"to": BISTRO, "body": typed}


def test_selected_text_becomes_a_secret_and_leaves_the_safer_version(page, ada):
    review = holds(ada, f"{BOOKING} We are celebrating my secret engagement.")
    enter(page, ada)
    page.evaluate("""() => {
        const text = [...document.querySelectorAll(".markable .verbatim")].at(-1).lastChild;
        getSelection().setBaseAndExtent(text, text.data.indexOf("my secret"), text, text.length - 1);
    }""")
    expect(page.get_by_label("Select it in the message")).to_have_value("my secret engagement")
    press(page, "Keep it secret")
    said(page, "That is a secret now")
    expect(page.get_by_role("button", name="Send as it is")).to_be_disabled()
    assert faults(page) == []
    press(page, "Send the safer version")
    said(page, "The safer version is approved")
    assert collects(ada, review)["args"]["body"] == "A table for two at eight, please."
    assert sends(ada, "It is about my secret engagement.", BOSS)["action"] == "block"


def test_markup_is_shown_as_text_everywhere(page, ada):
    markup = """</textarea>"><img src=x onerror=alert(1)><script>alert(2)</script>{{ 7 * 7 }}"""
    ada.path.write_text(EXAMPLE + "[oversight]\nsample = 1\n")
    enter(page, ada)
    ada.agent.post("/v1/check", json={"tool": markup, "args": {"to": BISTRO, markup: f"{markup} {BOOKING}"}})
    sends(ada, markup)
    expect(page.locator(".markable")).to_contain_text(f"{markup} {BOOKING}")
    page.get_by_text("Mark more text as harmful").click()
    for label in ("Select it in the message", "Whom is it about?"):
        page.get_by_label(label).fill(markup)
    press(page, "Keep it secret")
    said(page, "That is a secret now")
    for path in ("", "/policy", "/history", "/samples"):
        page.goto(f"{ada.proxy.url}/review{path}")
        assert markup in page.inner_text("main") and page.locator("main img, main script").count() == 0
        assert faults(page) == []


def test_the_grid_is_edited_and_a_message_tried(page, ada):
    enter(page, ada)
    press(page, "Policy", "link")
    expect(page.locator("tr", has_text="social security").get_by_text("Never", exact=True)).to_have_count(2)
    page.get_by_label("Look up or add a recipient").fill("*@Work.example")
    press(page, "Show")
    page.get_by_label("salary, to everyone at work.example").select_option("Allow")
    page.get_by_label("phone number, to anyone else").select_option("Ask")
    press(page, "Save changes")
    said(page, "Your policy file is saved")
    assert all(comment in ada.path.read_text() for comment in re.findall("#.*", EXAMPLE))
    for to, outcome in ((BOSS, "It would pass"), (BISTRO, "It would be blocked")):
        page.get_by_role("textbox", name="Message").fill("I earn $84,500 a year.")
        page.get_by_label("empty for a stranger").fill(to)
        press(page, "Check it")
        said(page, outcome)
    assert faults(page) == [] and ada.proxy.store.history.find() == []
    assert sends(ada, "Ring (415) 555-0132.")["action"] == "hold"


def test_an_audit_of_what_passed_counts_as_leakage_and_proposes_a_rule(page, ada):
    page.goto(f"{ada.proxy.url}/review")
    assert faults(page) == []
    page.get_by_label("Reviewer key").fill(ada.reviewer_key)
    press(page, "Sign in")
    press(page, "History", "link")
    press(page, "audit a sample of what passed", "link")
    page.get_by_label("Passed messages to keep").select_option("All")
    press(page, "Save")
    said(page, "saved")
    assert sends(ada, "Ring me on (415) 555-0132.")["action"] == "pass"
    page.reload()
    page.get_by_label("6: Very harmful").check()
    press(page, "Done with this one")
    press(page, "Accept the rule")
    press(page, "History", "link")
    expect(page.locator(".figures")).to_contain_text("1 of 1 items that you called harmful went out")
    assert sends(ada, "Or text (415) 555-0132.")["action"] == "block"
    assert ada.proxy.store.samples.count(ada.person.id) == 0


def test_it_works_without_scripts(browser, ada):
    review = gossips(ada)
    with browser.new_context(java_script_enabled=False) as context:
        (page := context.new_page()).goto(f"{ada.proxy.url}/review")
        page.get_by_label("Reviewer key").fill(ada.reviewer_key)
        press(page, "Sign in")
        press(page, "Send the safer version")
        said(page, "The safer version is approved")
    assert collects(ada, review)["args"]["body"] == PLAIN


def test_with_ten_thousand_holds_each_page_stays_small_and_reaches_the_rest(page, ada):
    noor = ada.proxy.add(POLICY.read_text(), "noor")
    fill(ada.proxy.access.gate(noor.person), HOLDS, waiting=25)
    enter(page, noor)
    expect(page.locator("article")).to_have_count(10)
    press(page, "The newest", "link")
    expect(page.locator("article").last).to_contain_text("Booking 9999.")
    press(page, "Reject")
    expect(page.get_by_role("heading", level=1)).to_have_text("Waiting for you: 24")
    press(page, "History", "link")
    expect(page.locator(".figures")).to_contain_text("10,000 of 10,000 messages were held")
    press(page, "Next messages", "link")
    expect(page.get_by_text("Messages 51 to 100 of 10,000")).to_be_visible()
    assert page.locator("*").count() < 1000
