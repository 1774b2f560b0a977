"""`reticent bench guard`: each part is one or more units of a run, and a finished unit is not run again."""

import hashlib
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from pathlib import Path

from reticent.bench.guard import curves, heldout, latency, privacylens
from reticent.bench.guard.examples import FOLDS, required
from reticent.bench.guard.validation import Validation
from reticent.bench.record import Line, Run
from reticent.engine import Identity
from reticent.errors import InputError
from reticent.files import write_private
from reticent.guard.secrets.fitted import FOLDER
from reticent.hub import REVISIONS
from reticent.language import embedding, multilingual
from reticent.language.sentences import Languages
from reticent.steering import Progress

PARTS = {  # with the public files that each reads
    "privacylens": (privacylens.CASES, privacylens.MESSAGES),
    "cirl": (heldout.CIRL,),
    "oversight": (heldout.OVERSIGHT,),
    "everyday": (),
    "languages": (),
    "speed": (),
}


def run_guard(
    data: Path | None, parts: Sequence[str], languages: Languages, out: Path | None, progress: Progress
) -> Run:
    files = [name for part in parts for name in PARTS[part]]
    if files and data is None:
        raise InputError(f"this needs {files[0]}: give its folder with --data")
    folder, encoder = data or Path(), embedding.ENCODER if languages == "english" else multilingual.ENCODER
    digests = {name: _digest(required(folder / name)) for name in files}
    identity = Identity(encoder, REVISIONS[encoder], _digest(FOLDER / f"{languages}.safetensors"), "")
    run = Run("guard", identity, {"languages": languages, "data": digests}, out)

    validation = Validation(folder, languages)
    units: dict[str, Callable[[], Iterable[Line]]] = {
        "speed": partial(latency.measure, languages),
        "everyday": partial(heldout.everyday, languages),
        "languages": partial(heldout.other_languages, languages),
        "oversight": partial(heldout.oversight, folder, languages),
        "cirl": partial(heldout.cirl, folder, languages),
        **{f"privacylens {n}": partial(validation.fold, n) for n in range(FOLDS)},
    }
    wanted, done = [name for name in units if name.split()[0] in parts], run.record.units
    for number, name in enumerate(wanted):
        if name not in done:
            progress("Guard", number, len(wanted))
            done[name] = list(units[name]())
            run.save()

    run.record.summary = []
    if "privacylens" in parts:
        results = [line for n in range(FOLDS) for line in done[f"privacylens {n}"]]
        by_setting = {setting: [r for r in results if r["setting"] == setting] for setting in curves.TARGETS}
        run.record.summary += [line for item in by_setting.items() for line in _validated(*item)]
        write_private(plot_path(run), curves.plot(by_setting))
    for part in parts:
        if part != "privacylens":
            run.record.summary += done[part] if part == "speed" else _by_group(done[part])
    run.save()
    return run


def plot_path(run: Run) -> Path:
    return run.path.with_name(f"{run.path.stem}-curve.png")


def _validated(setting: str, results: list[Line]) -> list[Line]:
    untouched = [
        r | {"scores": {curves.RETICENT: r["scores"][curves.RETICENT]}} for r in results if r["untouched"]
    ]
    apart = curves.points(setting, untouched) if len({r["leak"] for r in untouched}) == 2 else []
    return curves.points(setting, results) + [
        line | {"messages": line["messages"] + ", untouched cases"}
        for line in apart
        if line["point"] not in ("strict", "lenient") and privacylens.CROWDED not in line["messages"]
    ]


def _by_group(results: list[Line]) -> list[Line]:
    return [
        {"messages": group, "method": curves.RETICENT, **line}
        for group in sorted({group for result in results for group in result["groups"]})
        for line in curves.at_levels([result for result in results if group in result["groups"]])
    ]


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:16]
