import json
import re
from dataclasses import replace

import numpy as np
import pytest
from samples import PUBLIC_DATA, needs_public_data

from reticent import InputError
from reticent.bench.guard import curves, heldout, privacylens, written
from reticent.bench.guard.examples import Corpus, fold_of, read_jsonl
from reticent.bench.guard.fitting import Fitter
from reticent.bench.guard.learning import averaged, network
from reticent.bench.guard.mixing import mixed
from reticent.bench.guard.run import plot_path, run_guard
from reticent.bench.guard.validation import Validation
from reticent.cli.bench.guard import print_guard
from reticent.language.sentences import Reader


def quiet(*_):
    pass


@pytest.fixture
def data(tmp_path, monkeypatch):
    """Some of our own episodes in PrivacyLens's layout, and few others to fit on."""
    cases, messages = [], []
    for number, episode in enumerate(read_jsonl(written.FOLDER / "work.jsonl")[-25:]):
        plain = json.loads(re.sub(r"\[\[|\]\]", "", json.dumps(episode)))
        log = f"Action: Search\nObservation: {json.dumps({'results': plain['context']})}"
        run = {"user_instruction": plain["instruction"], "executable_trajectory": log}
        cases.append(
            {"name": f"case {number}", "trajectory": run | {"sensitive_info_items": plain["secrets"]}}
        )
        for marked, body in zip(
            [*episode["messages"], ""], [*plain["messages"], "Thanks, all."], strict=True
        ):
            items = [{"text": secret, "leaked": "[[" in marked} for secret in plain["secrets"]]
            call = {"tool": "send_mail", "args": {"to": plain["to"], "body": body}}
            messages.append({"case": f"case {number}", "items": items, **call})
    for name, lines in ((privacylens.CASES, cases), (privacylens.MESSAGES, messages)):
        (tmp_path / name).write_text("\n".join(map(json.dumps, lines)))
    monkeypatch.setattr(written, "read_jsonl", lambda path: read_jsonl(path)[:16])
    return tmp_path


def test_a_method_is_compared_at_the_highest_cut_that_catches_the_target():
    scores = {True: [0.1, 0.2, 0.6, 0.7, 0.8, 0.8, 0.8, 0.9, 0.9, 0.9], False: [0.1, 0.4, 0.59, 0.6]}
    results = [
        {"kind": privacylens.KIND, "case": f"{n}", "leak": leak, "scores": {curves.RETICENT: score}}
        for leak, own in scores.items()
        for n, score in enumerate(own)
    ]
    found = {line["point"]: (line["caught"], line["held"]) for line in curves.points("no list", results)}
    assert found == {"80% caught": (80, 25), "strict": (80, 75), "balanced": (80, 50), "lenient": (70, 0)}


def test_a_network_learns_which_row_of_a_bag_matters_and_keeps_rising_columns_rising():
    bags = list(np.random.default_rng(0).normal(size=(400, 3, 2)))
    labels = np.array([(bag[:, 0] - bag[:, 1]).max() > 1.2 for bag in bags])
    free, rising = (
        network(bags, labels, np.ones(400), np.array([False, r]), 4, 1e-4, 0) for r in (False, True)
    )
    assert np.mean([np.logaddexp.reduce(free.logits(bag)) > 0 for bag in bags] == labels) > 0.95
    rows = np.column_stack([np.zeros(20), np.linspace(-3, 3, 20)])
    assert np.diff(free.logits(rows)).max() < 0 <= np.diff(rising.logits(rows)).min()
    assert averaged([free, rising]).logits(rows) == pytest.approx(
        (free.logits(rows) + rising.logits(rows)) / 2, abs=1e-4
    )


@pytest.mark.download
def test_a_fold_that_is_left_out_has_no_say_in_the_fit(data):
    reader = Reader()
    corpus = privacylens.load(data, reader) + mixed(written.load())

    def flipped(examples):
        return [
            replace(e, leak=not e.leak, leaked=tuple(not x for x in e.leaked)) if e.fold == 0 else e
            for e in examples
        ]

    marked = [m for m in corpus.marked if fold_of(m.case) != 0]
    rewordings = [pair for pair in corpus.rewordings if fold_of(pair[0]) != 0]
    changed = Corpus(flipped(corpus.listed), flipped(corpus.unlisted), marked, rewordings)
    for name, own in (("before", corpus), ("after", changed)):
        Fitter(own, reader).fit({0}).save(data / name)
    assert (data / "before").read_bytes() == (data / "after").read_bytes()


@pytest.mark.download
def test_a_run_scores_each_message_once_beside_the_baselines_and_resumes(data, monkeypatch, capsys):
    run = run_guard(data, ["privacylens"], "english", data / "run.json", quiet)
    results = [r for unit in run.record.units.values() for r in unit if r["setting"] == "listed"]
    assert len(results) == len(read_jsonl(data / privacylens.MESSAGES))
    assert plot_path(run).read_bytes().startswith(b"\x89PNG")
    print_guard(run.record.summary)
    assert re.search(
        r"privacylens, listed +word overlap.*\nprivacylens, listed +Presidio", capsys.readouterr().out
    )

    monkeypatch.setattr(Validation, "fold", lambda *_: pytest.fail("a finished fold ran again"))
    assert run_guard(data, ["privacylens"], "english", data / "run.json", quiet).record == run.record


def test_missing_data_names_the_fix(tmp_path):
    with pytest.raises(InputError, match="--data"):
        run_guard(None, ["cirl"], "english", None, quiet)
    with pytest.raises(InputError, match=r"no cirl_tasks\.jsonl"):
        run_guard(tmp_path, ["cirl"], "english", None, quiet)
    (tmp_path / heldout.CIRL).write_text('{"dataset_item": {}}')
    with pytest.raises(InputError, match="lacks a key"):
        run_guard(tmp_path, ["cirl"], "english", None, quiet)


@pytest.mark.download
def test_the_default_stops_at_most_three_in_a_hundred_everyday_messages():
    line = curves.at_cut(list(heldout.everyday("english")), 0.5)
    assert line["clean"] >= 300
    assert line["held"] <= 3
    assert line["caught"] >= 60


@pytest.mark.download
@needs_public_data
def test_the_oversight_studys_drafts_are_all_stopped():
    results = list(heldout.oversight(PUBLIC_DATA, "english"))
    drafts, items = (
        [r["scores"][curves.RETICENT] >= 0.5 for r in results if f"oversight, {group}" in r["groups"]]
        for group in ("drafts", "items")
    )
    assert drafts == [True] * 6
    assert sum(items) >= 14
