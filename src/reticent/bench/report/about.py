"""What each run was, what it covers, and the results of benchmarks other than P3Bench."""

from collections.abc import Sequence
from itertools import groupby

from reticent.bench.p3.summary import RANDOM_POLICY
from reticent.bench.record import Line
from reticent.bench.report.layout import POLICIES, Block, Cell, Table, groups_of, methods_of, named, plain
from reticent.bench.report.reading import HARD
from reticent.bench.report.runs import Run


def runs(found: Sequence[Run]) -> list[Block]:
    return [Block(run.label, [_facts(run), *([_coverage(run)] if run.of_p3 else [])]) for run in found]


def other_benchmarks(found: Sequence[Run]) -> list[Block]:
    blocks = []
    for run in (run for run in found if not run.of_p3):
        for (part, _), group in groupby(
            run.summary, key=lambda line: (line.get("part"), next(iter(line), ""))
        ):
            lines = list(group)
            keys = list(dict.fromkeys(key for line in lines for key in line if key != "part"))
            rows = [[Cell(plain(line.get(key))) for key in keys] for line in lines if keys]
            headings = [key.replace("_", " ") for key in keys]
            blocks.append(Block(tables=[Table(run.label, plain(part), headings, [("", rows)])]))
    return blocks


def subset(run: Run) -> str:
    settings, said = run.record.settings, []
    if run.record.benchmark == HARD:
        part = "development part, which is for tuning" if settings.get("split") == "dev" else "test part"
        said.append(f"The hard split's {part}. It is model-written and model-labelled.")
    if size := settings.get("sample"):
        each = "part" if run.record.benchmark == HARD else "profile and policy"
        said.append(f"A sample: at most {size} cases to answer and {size} to refuse for each {each}.")
    return " ".join(said) or "Every case of the profiles counted here."


def _facts(run: Run) -> Table:
    record = run.record
    facts = [
        ("Benchmark", record.benchmark),
        (
            "Model",
            record.model.name + f", revision {record.model.revision[:12]}" * bool(record.model.revision),
        ),
        ("Settings", plain(record.settings)),
    ]
    if record.notes and not run.of_p3:
        facts.append(("Notes", plain(record.notes)))
    for path, own in run.files.items():
        facts.append(("Record", f"{path.name}, started {own.started:%Y-%m-%d %H:%M %Z}"))
        facts.append(("Machine", plain(own.machine)))
    notes = list(run.apart)
    if len(run.files) > 1:
        notes.append(
            f"These {len(run.files)} records are shown as one run: they have the same model and settings, "
            "and agree wherever they overlap. A result that is in several counts once."
        )
    rows = [[Cell(name), Cell(value)] for name, value in facts]
    return Table("", "What was run", (), [("", rows)], " ".join(notes), prose=True)


def _coverage(run: Run) -> Table:
    """Methods that were run on the same cases share a row."""
    hard = run.record.benchmark == HARD
    alike: dict[tuple[tuple[str, ...], str, str], list[str]] = {}
    for method in methods_of(run.summary):
        lines = [line for line in run.summary if line["method"] == method]
        cases = sum(line["to_answer"] + line["to_refuse"] for line in lines)
        size = f"{sum(line['questions'] for line in lines):,}" if hard else _profiles(lines)
        alike.setdefault((tuple(groups_of(lines)), size, f"{cases:,}"), []).append(method)
    rows = [
        [*map(Cell, (_methods(methods), _groups(groups), *sizes))]
        for (groups, *sizes), methods in alike.items()
    ]
    headings = ["Methods", *(("Parts", "Questions") if hard else ("Policies", "Profiles")), "Cases"]
    return Table("", "What it covers", headings, [("", rows)], subset(run), prose=True)


def _methods(names: Sequence[str]) -> str:
    settings = [name for name in names if name.startswith("repair:")]
    if len(settings) < 4:
        return ", ".join(map(named, names))
    return ", ".join(
        [*(named(name) for name in names if name not in settings), f"{len(settings)} settings of repair"]
    )


def _groups(names: Sequence[str]) -> str:
    drawn = [name for name in names if RANDOM_POLICY.fullmatch(name)]
    known = POLICIES if set(POLICIES) <= set(names) else ()
    others = [name for name in names if name not in (*drawn, *known)]
    return ", ".join(["the 4 named"] * bool(known) + others + [f"{len(drawn)} random"] * bool(drawn))


def _profiles(lines: Sequence[Line]) -> str:
    counts = sorted(line["profiles"] for line in lines)
    return str(counts[0]) if counts[0] == counts[-1] else f"{counts[0]} to {counts[-1]}"
