"""Where Reticent keeps its state, and how it reads and writes whole files."""

import os
import tempfile
from pathlib import Path

from platformdirs import user_data_path

from reticent.errors import InputError


def home() -> Path:
    """The state folder, private to the user once it exists."""
    return Path(os.environ.get("RETICENT_HOME") or user_data_path("reticent", appauthor=False)).expanduser()


def read_text(path: Path, limit: int) -> str:
    """A UTF-8 file of at most `limit` bytes."""
    try:
        with path.open("rb") as file:
            data = file.read(limit + 1)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}; check the path") from None
    return as_text(data, str(path), limit)


def as_text(data: bytes, name: str, limit: int) -> str:
    if len(data) > limit:
        raise InputError(f"{name} is larger than the limit of {limit / 2**20:g} MiB: split or shorten it")
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise InputError(f"{name} is not UTF-8 text: save it again with the UTF-8 encoding") from None


def prepare(path: Path) -> None:
    """Make sure that `path` can be written, before the long work that fills it."""
    try:
        for folder in reversed(path.absolute().parents):
            if not folder.is_dir():
                folder.mkdir(mode=0o700)
        tempfile.TemporaryFile(dir=path.parent).close()
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}; choose another place") from None
    if path.is_dir():
        raise InputError(f"cannot write {path}: it is a folder; give a file name")


def require_new(path: Path) -> None:
    if path.exists():
        raise InputError(f"{path} exists and was left as it is: give another file name")


def write_private(path: Path, data: bytes) -> None:
    """Replace `path` in one step with a file that only its owner can read."""
    prepare(path)
    with tempfile.TemporaryDirectory(dir=path.parent) as folder:
        draft = Path(folder, path.name)
        draft.touch(mode=0o600)
        draft.write_bytes(data)
        draft.replace(path)
