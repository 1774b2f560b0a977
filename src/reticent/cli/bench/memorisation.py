from typing import Annotated, Literal

from typer import Option

from reticent.cli.bench.runs import Out, chosen, show
from reticent.cli.options import AsJson, Device, ModelName
from reticent.cli.output import ProgressLines
from reticent.errors import needs_extra


def memorisation(
    model: ModelName = "EleutherAI/gpt-neo-125m",
    tuning: Annotated[Literal["full", "lora"], Option(help="How the secrets are planted.")] = "full",
    secrets: Annotated[int, Option(min=3, max=10_000, help="How many. A third stay unknown.")] = 300,
    part: Annotated[
        list[str] | None, Option(help="gates, references, scrubbed, blog or sweeps. By default all.")
    ] = None,
    seed: Annotated[int, Option(help="Chooses the simulated people.")] = 0,
    out: Out = None,
    device: Device = None,
    as_json: AsJson = False,
) -> None:
    """Plant invented secrets in a model, and measure each way to suppress them."""
    with needs_extra("bench"):
        from reticent.bench.memorisation.run import PARTS, Experiment, run_memorisation
        from reticent.bench.memorisation.table import HEADINGS, cells

    experiment = Experiment(model, device, tuning, secrets, seed)
    run = run_memorisation(experiment, chosen("part", part, PARTS), out, ProgressLines())
    show(run, run.record.summary, as_json, HEADINGS, [cells(line) for line in run.record.summary])
