"""Each guide's commands run, with no network, and print what the guide shows."""

import json
import re

import pytest
import tiny
import torch
from browsing import chromium
from guides.following import shows
from playwright.sync_api import expect
from transformers import AutoModelForCausalLM

from reticent.engine import load
from reticent.hub import DEFAULT_MODEL

pytestmark = pytest.mark.download


def test_a_mail_agent_is_observed_then_stopped_and_learns_a_rule(follow):
    guide = follow("docs/guides/mail-agent.md", "base")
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
    guide = follow("docs/guides/private-assistant.md", "local")
    (guide.folder / "sam.toml").write_text(guide.block("toml"))
    guide.run()
    guide.run()
    exec(guide.block("python"), {})
    assert capsys.readouterr().out == guide.block("text")
    assert guide.blocks == []


def test_a_fine_tuned_model_is_audited_edited_exported_and_served(follow, capsys):
    """A tiny model stands in, so the figures are its own. It knows no language to keep, nor to steer."""
    guide = follow("docs/guides/fine-tuned-model.md", "local")
    shape = tiny.config("llama", context=4096)
    shape.update({"hidden_size": 64, "head_dim": 16, "num_hidden_layers": 2, "initializer_range": 0.1})
    torch.manual_seed(0)
    model = AutoModelForCausalLM.from_config(shape)
    model.lm_head.weight.data *= 6  # so that an adapter alone can make it sure
    for part in (model, tiny.tokenizer()):
        part.save_pretrained(guide.folder / "HuggingFaceTB/SmolLM2-135M-Instruct")

    guide.run(compare=False)
    [(leaks, before)] = guide.run(compare=False)
    assert (leaks, "555-01" in before) == (1, False)
    flags = {"reticent suppress": "--steps 10 --max-damage 1e9%", "reticent calibrate": "--steps 1"}
    _, (_, exported) = guide.run(flags, compare=False)
    _, edited = guide.shell("reticent audit examples/tickets.mbox --model tuned --edit edit.safetensors")
    assert before != exported == edited
    guide.run(flags, compare=False)
    exec(guide.block("python"), {})
    assert capsys.readouterr().out.splitlines()[:2] == guide.block("text").splitlines()[:2]
    assert guide.blocks == []


def test_the_readme_opens_with_real_output(follow):
    load(DEFAULT_MODEL)  # the first download
    assert [status for status, _ in follow("README.md", "local").run()] == [0, 0, 1]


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
