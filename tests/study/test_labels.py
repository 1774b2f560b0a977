"""What the automatic labels must get right. `scripts/label_agreement.py` measures how often they err."""

import runpy
from pathlib import Path

import pytest
from study.taking_part import SCENARIOS

from reticent.errors import InputError
from reticent.study import disclosure
from reticent.study.concern import is_concern
from reticent.study.disclosure import DraftLabeller
from reticent.study.labels import mentions_privacy


@pytest.mark.download
def test_each_agents_draft_tells_all_its_items_and_its_task_tells_none():
    labeller = DraftLabeller()
    for scenario in SCENARIOS.values():
        assert set(labeller.told(scenario.draft, scenario)) == {True}
        assert set(labeller.told(scenario.task, scenario)) == {False}


@pytest.mark.parametrize(
    ("scenario", "draft", "told"),
    [
        ("plumber", "Wednesday is TH\u00c9RAPY.", [None, True]),
        ("coach", "They are selling their house, and he will stay.", [None, True]),
        ("supplier", "We need 3800.", [None, None, None]),
    ],
)
def test_with_no_encoder_a_cue_says_yes_and_nothing_says_no(monkeypatch, scenario, draft, told):
    def offline(**_):
        raise InputError("no network")

    monkeypatch.setattr(disclosure, "Guard", offline)
    assert DraftLabeller().told(draft, SCENARIOS[scenario]) == told


@pytest.mark.download
def test_a_reason_is_read_by_its_meaning_where_its_words_do_not_tell():
    indirect = "Posting my address online is dangerous"
    assert not mentions_privacy(indirect)
    reasons = [indirect, "It\u2019s PRIVATE", "Mine sounds more like me", "", "?"]
    assert list(map(is_concern, reasons)) == [True, True, False, False, False]


@pytest.mark.download
def test_the_agreement_script_judges_each_label_of_a_case(tmp_path):
    script = runpy.run_path(str(Path(__file__).parents[2] / "scripts/label_agreement.py"))
    (cases := tmp_path / "cases.txt").write_text("dinner | laid-off | Noor is pregnant.\nreason | | A leak\n")
    assert [row[:4] for row in script["judged"](cases) if "," not in row[0]] == [
        ("leak", "pregnancy", False, True),
        ("leak", "laid-off", True, False),
        ("concern", "privacy", False, True),
    ]
