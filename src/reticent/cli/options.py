"""Flags that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Option

POLICY_HELP = "A TOML policy file, a built-in name (such as contact-open), or P3Bench's JSON."

PolicyName = Annotated[str, Option("--policy", help=POLICY_HELP)]
ProfileFile = Annotated[Path | None, Option("--profile", help="A JSON or TOML file that replaces [profile].")]
TaskName = Annotated[str | None, Option("--task", help="A built-in task, or one under [tasks].")]
Recipients = Annotated[list[str] | None, Option("--to", help="Who reads it. Repeat for several.")]
ModelName = Annotated[str, Option("--model", help="A hub name or a folder.")]
MethodName = Annotated[
    str, Option("--method", help="learned, a paper's method such as repair, or dp for no steering.")
]
CalibrationFile = Annotated[Path | None, Option("--calibration", help="Use this calibration file.")]
EditFile = Annotated[
    Path | None, Option("--edit", help="An edit that `reticent suppress` made for the model.")
]
Device = Annotated[str | None, Option("--device", help="cpu, cuda, cuda:N or mps. By default the best here.")]
Precision = Annotated[
    str | None,
    Option("--precision", help="float32, bfloat16 (on a GPU) or int8 (on a CPU: faster, and less exact)."),
]
AsJson = Annotated[bool, Option("--json", help="Print JSON alone on standard output.")]
