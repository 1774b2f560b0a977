import base64
import sys
from pathlib import Path

from browsing import chromium, faults

MARKUP = "<img src=x> $\\frac{$ \u65c5\u884c"


def test_the_report_stands_alone_shows_text_as_text_and_is_accessible(run, planted):
    rows, _ = planted.simulate(0, people=90)
    for row in rows:
        row["codes_choice"] = row["item_1"] = MARKUP
        row["scenario"] = row["scenario"].replace("Reference", MARKUP + "\x1b")
    planted.write(rows, sheet := Path("simulated.csv"))
    run(sheet, "--out", report := Path("report.html").absolute())
    with chromium() as browser:
        page, asked = browser.new_page(), []
        page.on("request", lambda request: asked.append(request.url))
        page.goto(report.as_uri())
        assert [url for url in asked if not url.startswith("data:")] == [report.as_uri()]
        assert page.evaluate("[...document.images].map(image => image.naturalWidth > 0)") == [True] * 12
        plot = base64.b64decode(page.locator("img").first.get_attribute("src").partition(",")[2]).decode()
        assert "&lt;img src=x&gt; $\\frac{$" in plot
        text = page.locator("main").inner_text()
        assert MARKUP in text and "Rests on automatic labels" in text and "simulated-1" not in text
        advocates = page.get_by_role("table", name="SLR by cluster").get_by_role(
            "row", name="Privacy Advocate"
        )
        assert "%" in advocates.inner_text()
        assert faults(page) == []


def test_the_terminal_has_a_summary_and_the_report_goes_beside_it(reticent, small):
    Path("wave.csv").write_text(small)
    status, out, err = reticent("study", "analyse", "wave.csv")
    assert status == 0 and "10.0%" in out and "Rests on automatic labels" in out
    assert "Too few participants to cluster" in err and "Wrote wave-report.html" in err
    assert "really" not in out + err + Path("wave-report.html").read_text(encoding="utf-8")


def test_the_report_cannot_replace_the_sheet(run, small):
    assert "ends in .html" in run(small, "--out", "sheet.csv")


def test_a_missing_library_names_the_extra(run, monkeypatch):
    monkeypatch.setitem(sys.modules, "openpyxl", None)
    assert "'study' extra" in run(Path("study.xlsx"))
