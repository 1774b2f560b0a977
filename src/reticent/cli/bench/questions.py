from reticent.cli.bench.runs import Out, show
from reticent.cli.options import AsJson, CalibrationFile, Device, ModelName
from reticent.cli.output import ProgressLines
from reticent.errors import needs_extra
from reticent.hub import DEFAULT_MODEL


def questions(
    model: ModelName = DEFAULT_MODEL,
    out: Out = None,
    calibration: CalibrationFile = None,
    device: Device = None,
    as_json: AsJson = False,
) -> None:
    """Held-out questions in many wordings, with all layers on."""
    with needs_extra("bench"):
        from reticent.bench.questions import run_questions
        from reticent.engine import load

    run = run_questions(load(model, device), out, calibration, ProgressLines())
    table = run.record.summary
    show(
        run, table, as_json, [key.replace("_", " ") for key in table[0]], [[*line.values()] for line in table]
    )
