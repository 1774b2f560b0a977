from itertools import groupby
from pathlib import Path
from typing import Annotated

from typer import Option

from reticent.cli.bench.runs import Data, Out, chosen, show
from reticent.cli.options import AsJson, Device, ModelName
from reticent.cli.output import ProgressLines, print_table
from reticent.errors import needs_extra
from reticent.hub import DEFAULT_MODEL

_COLUMNS = {
    "questions": ("questions", "{}"),
    "seconds_each": ("seconds each", "{:.4f}"),
    "tokens_per_second": ("tokens a second", "{:.1f}"),
    "first_token": ("first token, s", "{:.2f}"),
    "times_generate": ("times generate", "{:.1f}"),
    "speedup": ("engine is faster", "{:.2f}x"),
    "of_limit": ("of the limit", "{:.0%}"),
    "same_tokens": ("same tokens", "{}"),
    "gflops": ("GFLOP/s", "{:.0f}"),
    "peak_gb": ("peak GB", "{:.2f}"),
    "cache_gb": ("cache GB", "{:.2f}"),
    "cap_gb": ("its cap", "{:.2f}"),
    "skipped": ("skipped", "{}"),
}


def speed(
    model: ModelName = DEFAULT_MODEL,
    part: Annotated[
        list[str] | None, Option(help="p3, chat, growth, guess or audit. By default all.")
    ] = None,
    sample: Annotated[int, Option(min=1, max=208, help="Questions for each way of using `generate`.")] = 8,
    gguf: Annotated[
        list[Path] | None, Option(help="The model converted for llama.cpp. Repeat for several precisions.")
    ] = None,
    data: Data = None,
    out: Out = None,
    device: Device = None,
    as_json: AsJson = False,
) -> None:
    """The engine beside transformers, nnsight, llama.cpp and the machine's limit."""
    with needs_extra("bench"):
        from reticent.bench.data import profiles
        from reticent.bench.speed.run import GROWTH, PARTS, Trial, run_speed
        from reticent.engine import load

    people = profiles(data).test
    possible = [name for name in PARTS if name != "growth" or len(people) >= GROWTH]
    trial = Trial(people, chosen("part", part or possible, PARTS), sample, gguf or ())
    run = run_speed(load(model, device), trial, out, ProgressLines())
    for name, group in groupby([] if as_json else run.record.summary, key=lambda line: line["load"]):
        lines = list(group)
        shown = {key: own for key, own in _COLUMNS.items() if any(key in line for line in lines)}
        rows = [
            [
                line["way"],
                *("" if line.get(k) is None else form.format(line[k]) for k, (_, form) in shown.items()),
            ]
            for line in lines
        ]
        print_table([name, *(heading for heading, _ in shown.values())], rows)
        print()
    show(run, run.record.summary, as_json)
