from importlib.resources import files
from pathlib import Path
from typing import Annotated

from typer import Argument

from reticent.cli.options import AsJson
from reticent.cli.output import print_json
from reticent.errors import InputError
from reticent.files import write_private


def init(
    path: Annotated[Path, Argument(help="Where to write it.")] = Path("policy.toml"), as_json: AsJson = False
) -> None:
    """Write a commented policy file to start from."""
    if path.exists():
        raise InputError(f"{path} exists and was left as it is: give another file name")
    write_private(path, files("reticent.policy").joinpath("example.toml").read_bytes())
    if as_json:
        print_json({"path": str(path)})
    else:
        print(f"Wrote {path}. Put your own details in it, then run: reticent explain --policy {path}")
