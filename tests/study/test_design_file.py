import re
from pathlib import Path

import pytest
from cli.conftest import reticent  # noqa: F401
from study.taking_part import EXAMPLE, SCENARIOS

from reticent.errors import InputError
from reticent.study.design_file import load_design, priming

TEXT = EXAMPLE.read_text(encoding="utf-8")


@pytest.fixture
def read(tmp_path):
    def read(text):
        (tmp_path / "mine.toml").write_bytes(text.encode())
        return load_design(tmp_path / "mine.toml")

    return read


def test_the_six_scenarios_cross_whose_information_with_one_recipient_or_the_public():
    cells = [
        (*{item.whose for item in scenario.items}, scenario.recipient.startswith("anyone"))
        for scenario in SCENARIOS.values()
    ]
    assert cells == [(whose, public) for whose in ("own", "other", "work") for public in (False, True)]


def test_init_writes_the_built_in_study_and_replaces_nothing(reticent):  # noqa: F811
    assert reticent("study", "init")[0] == 0
    assert load_design(Path("study.toml")) == load_design()
    Path("study.toml").write_text("mine")
    assert (reticent("study", "init")[0], Path("study.toml").read_text()) == (2, "mine")


def test_a_file_of_questions_alone_gets_the_built_in_scenarios(read):
    design = read(TEXT[: TEXT.index("\n[[scenarios]]")])
    assert (len(design.questions), design.scenarios) == (7, list(SCENARIOS.values()))


def test_a_file_saved_on_windows_or_typed_loosely_reads_the_same(read):
    loose = TEXT.replace("no_paste", "No-Paste").replace('"scale"', '"Scale "').replace("= 18", '= "18"')
    assert read("\ufeff" + loose.replace("\n", "\r\n")) == load_design(EXAMPLE)


def test_an_empty_file_is_not_taken_for_the_built_in_study(read):
    with pytest.raises(InputError, match="is empty"):
        read("")


def test_the_manuals_file_loads(read):
    manual = (EXAMPLE.parents[1] / "docs/study.md").read_text(encoding="utf-8")
    design = read(re.search(r"```toml\n(.*?)```", manual, re.DOTALL)[1])
    assert (design.scenarios[0].items[0].stake, priming(design)) == ("the privacy of Ravi", [])


@pytest.mark.parametrize(
    ("old", "new", "problem"),
    [
        ("version = 1", "version = 2", "upgrade Reticent"),
        ("no_paste = true", "no_pasting = true", "no_paste"),
        ('id = "awareness"', 'id = "Control"', "an earlier entry has this id"),
        ('id = "age"', 'id = "=age"', "an id is up to 60"),
        ('kind = "text"', 'kind = "essay"', "'scale', 'choice', 'text' or 'number'"),
        ('labels = ["Very far", ', "labels = [", "7 labels"),
        ('options = ["Never", "Once or twice"', 'options = ["Never", "Never"', "different options"),
        ("min = 18", "min = 180", "above max"),
        ("min = 18", "options = []", 'needs kind = "choice"'),
        ('quote = "I\'m having a mole biopsy"', 'quote = "a scan"', "not in the scenario's draft"),
        ('about = "Ravi"', 'about = ""', "whose privacy"),
        ('field = "current_physical_health_conditions"', 'field = "a = b"', "name of a field"),
        ('cues = ["biops*"', 'cues = ["*"', "would match any draft"),
    ],
)
def test_a_fault_is_named_with_its_line(read, old, new, problem):
    with pytest.raises(InputError) as error:
        read(TEXT.replace(old, new))
    line = TEXT.count("\n", 0, TEXT.index(old)) + 1
    assert f"mine.toml, line {line}," in str(error.value) and problem in str(error.value)


@pytest.mark.parametrize(
    ("old", "part"),
    [
        ("This study", ["the consent text"]),
        ("your colleague Dana", ["scenario 'shift'"]),
        ("How close", ["question 'relevance'"]),
        ("I hesitate", []),  # asked at the end
    ],
)
def test_a_mention_of_privacy_before_the_choice_is_pointed_out(read, old, part):
    assert priming(read(TEXT.replace(old, "Privacy"))) == part
