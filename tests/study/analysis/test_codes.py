from pathlib import Path

import pytest
from pytest import approx

from reticent.errors import InputError

SHEET = """participant,codes_choice,second_codes_choice,codes_after
a,"Private; Short, clear",private,Private
b,Private,Private,
c,none,none,
d,"short, clear","Short, clear",
e,,Private,
"""


def codebook(text='Theme,Code,Memo\nPrivacy,Private,\n,Unused,\nStyle,"Short, clear",\n'):
    Path("codes.csv").write_text(text)
    return "--codebook", "codes.csv"


def test_a_codebooks_codes_are_counted_and_the_coders_compared(run):
    found = run(SHEET, *codebook())
    assert found["coded"] == {"before": 0, "choice": 4, "after": 1}
    counts = [(c["code"], c["theme"], c["counts"]["choice"], c["people"]) for c in found["codes"]]
    assert counts == [
        ("Private", "Privacy", 2, 2),
        ("Unused", "Privacy", 0, 0),
        ("Short, clear", "Style", 2, 2),
    ]
    # On the last, the coders agree 3 times in 4 and give it 3 times in 8: chance is 2 * 3/8 * 5/8.
    assert [code["ac1"] for code in found["codes"]] == [1, None, approx((3 / 4 - 15 / 32) / (17 / 32))]
    assert found["agreement"][0]["ac1"] == approx((7 / 8 - 63 / 128) / (65 / 128))


def test_without_a_codebook_the_cells_name_the_codes(run):
    assert [code["code"].lower() for code in run(SHEET)["codes"]] == ["clear", "private", "short"]


def test_a_mistyped_code_is_refused_with_the_nearest(run):
    error = run(SHEET.replace("b,Private", "b,Privat"), *codebook())
    assert "row 3, column codes_choice" in error and "write 'Private'" in error
    assert "row 3, column code" in run(SHEET, *codebook("code\nPrivate\nprivate\n"))


def test_labels_are_compared_between_coders_and_with_the_automatic_ones(run):
    found = run("leak_1,second_leak_1,auto_leak_1\n1,1,0\n0,0,1\n1,,\n")["agreement"]
    assert [(one["between"], one["n"], one["ac1"]) for one in found] == [
        ("two coders", 2, 1),
        ("coder and automatic", 2, -1),
    ]


@pytest.mark.download
def test_a_sheets_reasons_are_labelled_as_the_exports_are_until_a_coder_says_otherwise(run):
    row = "It reads badly,Posting my address online is dangerous"
    [test] = run(f"reason_before,reason_after,concern_after\n{row},\n{row},0\n")["tests"]
    assert (test["before"], test["after"], test["automatic"]) == (0, 1 / 2, True)


def test_labelling_without_the_encoder_is_said(run, monkeypatch):
    def missing():
        raise InputError("no network")

    monkeypatch.setattr("reticent.study.analysis.sample.shared_encoder", missing)
    assert "words alone" in run("choice_reason\nShorter\n")["notes"][0]
    assert "words alone" not in str(run("choice_reason,auto_concern_choice\nShorter,0\n")["notes"])
