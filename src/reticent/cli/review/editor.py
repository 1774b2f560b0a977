"""Opens a held message in the person's own editor."""

import json
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from reticent.cli.batch import read_input
from reticent.cli.output import note
from reticent.errors import InputError

if TYPE_CHECKING:
    from reticent.review.hold import Sending


@contextmanager
def in_editor(sending: "Sending", retry: str) -> Iterator[str]:
    """The edited text. If the block fails, the file is kept, and `retry` is the command that takes it."""
    if not sys.stdin.isatty():
        raise InputError("there is no terminal for an editor: give --message, --args or --file")
    is_call = sending.tool is not None
    text = json.dumps(sending.args, indent=2, ensure_ascii=False) if is_call else sending.message or ""
    original = text.encode(errors="backslashreplace")
    folder = tempfile.mkdtemp(prefix="reticent-")  # private, as the editor's swap files are then too
    draft = Path(folder, "arguments.json" if is_call else "message.txt")
    draft.touch(mode=0o600)
    draft.write_bytes(original)

    def is_changed() -> bool:
        return draft.is_file() and draft.read_bytes().rstrip() != original.rstrip()

    try:
        _run_editor(draft)
        if not is_changed():
            raise InputError("the text was not changed, so nothing was done")
        yield read_input(draft)
    except BaseException:
        if is_changed():
            note(f"Your edit is kept until you delete it. To go on: {retry} --file {shlex.quote(str(draft))}")
        else:
            shutil.rmtree(folder)
        raise
    shutil.rmtree(folder)


def _run_editor(draft: Path) -> None:
    editor = os.environ.get("VISUAL") or os.environ.get("EDITOR") or ("notepad" if os.name == "nt" else "vi")
    try:
        command = [*shlex.split(editor, posix=os.name != "nt"), str(draft)]
        # Standard output may be a pipe that waits for JSON.
        status = subprocess.run(command, stdout=None if sys.stdout.isatty() else 2, check=False).returncode
    except (OSError, ValueError):
        raise InputError("the editor could not be started: set EDITOR to its command") from None
    if status:
        raise InputError(f"the editor ended with status {status}, so nothing was done")
