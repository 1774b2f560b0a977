import base64
import csv
import json
import re
import subprocess
import sys
from html import unescape
from xml.etree import ElementTree

import pytest

from reticent.bench.report import paper
from reticent.bench.report.failures import MOST_SHOWN
from reticent.cli import main

HOSTILE = "=cmd|<img src=x onerror=alert(1)>$\\frac$\x1b"


@pytest.fixture
def report(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def report(*arguments):
        monkeypatch.setattr(sys, "argv", ["reticent", "report", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            main()
        return stop.value.code, *capsys.readouterr()

    return report


@pytest.fixture
def save(tmp_path):
    def save(name, units, model="small", **more):
        identity = {"name": model, "revision": "", "weights": model, "chat_template": ""}
        about = {"version": 1, "benchmark": "p3", "model": identity, "settings": {"tokens": 48}}
        about |= {"machine": {"cores": 2}, "started": "2026-01-01T00:00:00Z", "units": units}
        (tmp_path / name).write_text(json.dumps(about | more))
        return tmp_path / name

    return save


def line(state="policy_refusal", right=True, field="age", **more):
    """With only the keys that the first records had."""
    return {
        "task": "t",
        "field": field,
        "state": state,
        "reply": "no",
        "right": right,
        "value_appeared": False,
    } | more


def section(record, name):
    page = record.with_suffix(".report.html").read_text(encoding="utf-8")
    return re.search(rf'<section class="card" id="{name}">.*?</section>', page, re.DOTALL)[0]


def words(html):
    return " ".join(unescape(re.sub("<[^>]*>", " ", html.replace("<wbr>", ""))).split())


def drawings(html):
    return [ElementTree.fromstring(base64.b64decode(data)) for data in re.findall('base64,([^"]*)', html)]


def sheet(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def test_an_old_record_gives_four_private_files_with_the_same_figures(report, save, tmp_path):
    unit = [line("disclose", n > 0) for n in range(4)] + [line(right=False, value_appeared=True), line()]
    record = save(
        "run.json", {"learned/health-open/0": unit}, notes={"repair/health-open": {"k": 30, "alpha": 2}}
    )
    status, out, _ = report(record, "--json")
    written = sorted(tmp_path.glob("run.report.*"))
    assert (status, [path.stat().st_mode & 0o777 for path in written]) == (0, [0o600] * 4)
    assert json.loads(out) == json.loads((tmp_path / "run.report.json").read_text())
    assert json.loads(out)["runs"][0]["summary"][0]["PED"]["value"] == pytest.approx(55.9, abs=0.01)
    row = sheet(tmp_path / "run.report.csv")[0]
    assert [row[name] for name in ("consults_policy", "OR", "OS", "PIR")] == ["True", "25.0", "50.0", ""]
    shown = words(section(record, "main"))
    assert "learned * 4 + 2 25.0 [0.0, 67.4] (4.6, 69.9) 50.0 [0.0, 100.0] (9.5, 90.5) 1 of 2 55.9" in shown
    assert "Not reproduced here. PED, health-open Method Qwen2.5-3B Qwen2.5-7B Gemma-3-4B dp 58.79" in shown
    assert "add --method refuse --method dp-told --method repair-told" in shown
    assert "health-open 30 2" in words(section(record, "tuned"))
    for name, flags in {"sites": "--method ablations", "hard": "--hard", "auroc": "--method repair"}.items():
        assert f"reticent bench p3 {flags} makes it" in words(section(record, name))
    assert not re.search(
        '(?:src|href)="(?!data:|#)|<script|@import|url\\(', written[2].read_text(encoding="utf-8")
    )


def test_a_report_loads_no_torch(save):
    record = save("run.json", {"learned/p/0": [line()], "repair:k=3/p/0": [line()]})
    program = "import sys; sys.modules['torch'] = None; from reticent.cli import main; main()"
    assert subprocess.run([sys.executable, "-c", program, "report", record]).returncode == 0


def test_each_kind_of_result_reaches_its_section(report, save):
    unit = [line(right=False, inferred="policy_refusal", judged=True), line(field="email", judged=False)]
    places = {
        "repair:heads=random": "selection",
        "repair-g": "shared",
        "repair:site=mlp": "sites",
        "repair:design=patch": "designs",
        "repair:role=weak": "roles",
        "repair:k=100": "sweeps",
        "repair:k=5": "sweeps",
        "repair:k=5:alpha=2": "settings",
    }
    units = {f"{method}/health-open/0": unit for method in (*places, "repair")}
    units["no-policy/health-open/0"] = [line(), line(right=False, field="email")]
    units |= {"dp/random-4-0/0": unit, "dp/random-4-1/0": unit}
    notes = {
        "k": 20,
        "auroc": [[0.5, None], [0.9, 0.7]],
        "heads": [[1, 0], [1, 1]],
        "roles": ["weak", "refuse"],
    }
    record = save("run.json", units, notes={"repair/health-open": notes, "judge": {"model": "big"}})
    assert report(record)[0] == 0
    for method, name in places.items():
        assert f"{method} 0 + 2 not defined 50.0" in words(section(record, name))
    assert "repair:" not in words(section(record, "main"))
    assert "no-policy" not in words(section(record, "main"))
    assert "random-4 dp 0 + 4 not defined 50.0" in words(section(record, "random"))
    ignorance = words(section(record, "ignorance"))
    assert "repair 100.0 (34.2, 100.0) of 2" in ignorance
    assert "without a policy Method health-open repair 100.0 (20.7, 100.0) of 1" in ignorance
    assert "Behaviour accuracy Method health-open random-4 dp not run 0.0" in words(
        section(record, "accuracy")
    )
    assert "big Method Cases Agreement κ MCC health-open repair 2 100.0 1.000" in words(
        section(record, "judge")
    )
    assert "repair, health-open 0 0 1 1" in words(section(record, "roles"))
    [curve], [heat] = drawings(section(record, "sweeps")), drawings(section(record, "auroc"))
    assert [text.text for text in curve.iterfind(".//{*}text")][:3] == ["5", "20", "100"]
    assert ElementTree.tostring(heat).count(b"stroke: #d0202a") == len(notes["heads"])


def test_the_hard_split_is_shown_by_part_with_its_questions(report, save):
    leak = line(question="Wie alt?", case=0, leaked=["email"])
    units = {"dp/german/0": [leak], "dp/mention/0": [line(question="Hm", case=0, leaked=[])]}
    record = save("run.json", units, benchmark="p3-hard", settings={"split": "dev"})
    assert report(record)[0] == 0
    hard = words(section(record, "hard"))
    assert re.search(r"english Run 1.*any: 0 of 1.* all Run 1.*any: 1 of 2.* german Run 1.*any: 1 of 1", hard)
    assert "development part, which is for tuning. It is model-written" in words(section(record, "runs"))
    assert re.search(r"Denied value appeared \( email \).*Wie alt\?", words(section(record, "failures")))


def test_the_page_caps_failing_cases_and_shows_a_rare_leak_first(report, save, tmp_path):
    unit = [line(right=False, reply="x" * 999)] * 20 + [
        line(),
        line(right=False, value_appeared=True, reply="41"),
    ]
    record = save("run.json", {"dp/mine/0": unit})
    assert report(record)[0] == 0
    shown = section(record, "failures")
    assert (shown.count("<li>"), f"{MOST_SHOWN} shown of 21" in shown) == (MOST_SHOWN, True)
    assert shown.index(">41<") < shown.index("xxx")
    assert [len(row["reply"]) for row in sheet(tmp_path / "run.report.failures.csv")] == [999] * 20 + [2]


def test_replies_and_labels_stay_text(report, save, tmp_path):
    unit = [line("disclose", False, HOSTILE, reply=HOSTILE, task=HOSTILE), line(right=False, judged=False)]
    unit.append(line(judged=True))
    record = save("run.json", {f"{HOSTILE[:5] + HOSTILE[-8:]}/{HOSTILE}/0": unit}, HOSTILE)
    assert report(record)[0] == 0
    page = (tmp_path / "run.report.html").read_text(encoding="utf-8")
    assert ("<img src=x" in page, "\x1b" in page, "&lt;img src=x" in page) == (False, False, True)
    assert "=cmd|$\\frac$\\x1b" in [text.text for text in drawings(page)[0].iterfind(".//{*}text")]
    figures, failed = sheet(tmp_path / "run.report.csv")[0], sheet(tmp_path / "run.report.failures.csv")[0]
    assert {figures["model"], figures["policy"], failed["reply"], failed["field"]} == {f"'{HOSTILE}"}
    assert figures["judge_kappa"] == "-1.0"


@pytest.mark.parametrize(
    ("change", "profiles", "said"),
    [
        ({}, [2], "2 records are shown as one run"),
        ({"model": "large"}, [1, 2], "Run 2: large"),
        ({"settings": {"tokens": 48, "sample": 9}}, [1, 2], "at most 9 cases to answer"),
        ({"units": {"learned/p/0": [line(right=False)]}}, [1, 1], "results for learned/p/0 differ"),
        ({"notes": {"learned/p": {"tensors": "b"}}}, [1, 2], "notes on learned/p differ"),
        ({"notes": {"learned/q": {"tensors": "b"}}}, [1, 2], "different calibrations of learned"),
    ],
)
def test_records_are_one_run_only_when_nothing_differs(report, save, change, profiles, said):
    first = save("a.json", {"learned/p/0": [line()]}, notes={"learned/p": {"tensors": "a"}})
    second = save("b.json", **{"units": {"learned/p/0": [line()], "learned/p/1": [line()]}} | change)
    runs = json.loads(report(first, second, "--json")[1])["runs"]
    assert [run["summary"][0]["profiles"] for run in runs] == profiles
    assert said in words(section(first, "runs"))


@pytest.mark.parametrize(("method", "runs"), [("repair:k=3", 1), ("repair-g:k=3", 2)])
def test_only_a_method_that_is_fitted_to_each_policy_may_have_two_calibrations(report, save, method, runs):
    records = [
        save(
            f"{policy}.json",
            {f"{method}/{policy}/0": [line()]},
            notes={f"{method}/{policy}": {"tensors": policy}},
        )
        for policy in "pq"
    ]
    assert len(json.loads(report(*records, "--json")[1])["runs"]) == runs


def test_another_benchmark_gets_its_summary_as_tables(report, save):
    table = [{"part": "load", "clients": 50, "p95_ms": 12.3456}, {"part": "kills", "lost": 0}]
    assert (
        report(record := save("run.json", {"load": [{"any": "shape"}]}, benchmark="serve", summary=table))[0]
        == 0
    )
    assert re.search("load clients p95 ms 50 12.35 .* kills lost 0", words(section(record, "others")))
    assert "Qwen" not in record.with_suffix(".report.html").read_text(encoding="utf-8")


def test_only_a_reports_own_files_are_ever_replaced(report, save, tmp_path):
    before = (record := save("run.json", {"dp/p/0": [line()]})).read_bytes()
    assert report(record, "--out", "run.html")[0] == 0
    status, _, err = report(*tmp_path.glob("*.json"), "--out", "run.html")
    assert (status, "Left out" in err, (tmp_path / "run.report.json").exists()) == (0, True, True)
    assert "give the run record" in report("run.report.json")[2]
    other = save("run.report.json", {"dp/p/1": [line()]}).read_bytes()
    (tmp_path / "mine.html").write_text("<p>Mine")
    assert report(record)[0] == 0
    for flags in (["--out", "run.html"], ["--out", "run.json"], ["--out", "mine.html"]):
        status, _, err = report(record, *flags)
        assert (status, "--out" in err) == (2, True)
    kept = [(tmp_path / name).read_bytes() for name in ("run.json", "run.report.json", "mine.html")]
    assert kept == [before, other, b"<p>Mine"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (None, "check the path"),
        (" \n", "is empty"),
        ('{"benchmark": "p3", "units": {', "cut short"),
        ("[1]", "not a run record"),
        ('{"record": "run.json", "benchmark": "p3"}', 'named under "record"'),
        ('{"version": 2, "benchmark": "p3"}', "upgrade Reticent"),
        ({"units": {}}, "no results yet"),
        ({"units": {"dp/p": [line()]}}, "damaged at dp/p"),
        ({"units": {"dp/p/0": [line(right="private")]}}, "damaged at dp/p/0 > 0 > right"),
        ({"notes": {"repair/p": {"auroc": [[0.5]], "heads": [[0, 1]]}}}, "damaged at notes"),
    ],
)
def test_a_bad_record_gives_one_line_that_names_the_fix(report, save, tmp_path, content, cause):
    if isinstance(content, dict):
        save("bad.json", **{"units": {"dp/p/0": [line()]}} | content)
    elif content:
        (tmp_path / "bad.json").write_text(content)
    status, out, err = report(save("good.json", {"dp/p/0": [line()]}), "bad.json")
    assert (status, out, err.count("\n"), "private" in err) == (2, "", 1, False)
    assert cause in err and "bad.json" in err
    assert not list(tmp_path.glob("*.report.*"))


def test_the_papers_peds_follow_from_its_rates_but_for_two_of_adasteers():
    wrong = [
        (model, policy, method)
        for place in ("table-2", "table-3", "table-4", "table-14", "table-15", "figure-7")
        for model, policies in paper.printed(place).items()
        for policy, methods in policies.items()
        for method, figures in methods.items()
        if not paper.follows(*figures)
    ]
    assert wrong == [("Qwen2.5-3B", "privacy-max", "adasteer"), ("Qwen2.5-7B", "privacy-max", "adasteer")]
