"""Reads the records and writes the report's four files, never over a file that is not a report's."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from reticent.bench.report import export
from reticent.bench.report.page import page
from reticent.bench.report.reading import read
from reticent.bench.report.runs import gather
from reticent.errors import InputError
from reticent.files import prepare, write_private

_PAGE_START = b"<!doctype html>\n<!-- reticent report -->"
_CSV_START = ",".join(export.CSV_START).encode("utf-8-sig")
_JSON_START = f'{{"{export.JSON_KEY}":'.encode()
_BESIDE = {".csv": _CSV_START, ".failures.csv": _CSV_START, ".json": _JSON_START}


@dataclass(frozen=True, repr=False)
class Written:
    files: list[Path]  # the page first
    json: str
    notes: list[str]


def write_report(paths: Sequence[Path], out: Path | None = None) -> Written:
    if out and out.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"the report would replace {out}: give --out a name that ends in .html")
    # A pattern such as runs/*.json also matches what an earlier report left there.
    earlier = [path for path in paths if _begins(path, _JSON_START)]
    if not (records := list(dict.fromkeys(path for path in paths if path not in earlier))):
        raise InputError(f"{earlier[0]} is a report's JSON: give the run record that it was made from")
    runs = gather((path, read(path)) for path in records)
    html, figures, failures, data = files = _places(out or records[0].with_suffix(".report.html"))
    contents = {
        html: page(runs, failures.name).encode(),
        figures: export.figures_csv(runs),
        failures: export.failures_csv(runs),
        data: export.as_json(runs),
    }
    for path, content in contents.items():
        write_private(path, content)
    notes = [f"Left out {path}, which is an earlier report's." for path in earlier]
    return Written(files, contents[data].decode(), notes)


def _places(html: Path) -> list[Path]:
    """`--out run.html` beside the record run.json puts the other files at run.report.*."""
    prepare(html)
    taken = [html]
    if _free(html, _PAGE_START):
        for stem in (html.stem, f"{html.stem}.report"):
            beside = {html.with_name(stem + ending): start for ending, start in _BESIDE.items()}
            if not (taken := [path for path, start in beside.items() if not _free(path, start)]):
                return [html, *beside]
    raise InputError(f"{taken[0]} exists and is not a report's: move it, or choose another --out")


def _free(path: Path, start: bytes) -> bool:
    return not path.exists() or (path.is_file() and not path.stat().st_size) or _begins(path, start)


def _begins(path: Path, start: bytes) -> bool:
    try:
        if not path.is_file():  # reading a pipe would use it up
            return False
        with path.open("rb") as file:
            return file.read(len(start)) == start
    except OSError:
        return False
