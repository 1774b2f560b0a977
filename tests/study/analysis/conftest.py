import json
import runpy
from pathlib import Path
from types import SimpleNamespace

import pytest
from cli.conftest import reticent  # noqa: F401

from reticent.study.labels import mentions_privacy

ROOT = Path(__file__).parents[3]


@pytest.fixture(autouse=True)
def no_encoder(request, monkeypatch):
    """Reasons are labelled by their words, so that nothing is downloaded."""
    if not request.node.get_closest_marker("download"):
        monkeypatch.setattr("reticent.study.export.is_concern", mentions_privacy)
        monkeypatch.setattr("reticent.study.analysis.participant.is_concern", mentions_privacy)
        monkeypatch.setattr("reticent.study.analysis.sample.shared_encoder", lambda: None)


@pytest.fixture
def small():
    """Eight invented participants, few enough to work out by hand."""
    return Path(__file__).with_name("small.csv").read_text(encoding="utf-8")


@pytest.fixture(scope="session")
def planted():
    return SimpleNamespace(**runpy.run_path(str(ROOT / "scripts/planted_groups.py")))


@pytest.fixture
def run(reticent):  # noqa: F811
    """Analyses a file, or some text as a file: the JSON, or else the error."""

    def refuse(constant):
        raise AssertionError(f"{constant} is not JSON")

    def run(sheet, *flags):
        if isinstance(sheet, str):
            Path("sheet.csv").write_bytes(sheet.encode())
            sheet = "sheet.csv"
        status, out, err = reticent("study", "analyse", sheet, "--json", *flags)
        assert status in (0, 2), err
        return err if status else json.loads(out, parse_constant=refuse)

    return run
