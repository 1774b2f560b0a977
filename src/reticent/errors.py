"""The errors that a user can mend, and how any other is shown."""

import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


class InputError(ValueError):
    """Bad usage or input. The message is one line, names the fix, and holds no personal value."""


class StoreError(Exception):
    """The database failed. The message holds none of its data, nor the URL's password."""


def failure(error: BaseException) -> str:
    """An exception's message could quote a prompt or a profile, so only its type and place are shown."""
    frames = traceback.extract_tb(error.__traceback__)
    place = f" at {Path(frames[-1].filename).name}:{frames[-1].lineno}" if frames else ""
    return f"internal failure ({type(error).__name__}{place}); please report it"


@contextmanager
def needs_extra(extra: str) -> Iterator[None]:
    """Turn a failed import of an optional library into advice."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise InputError(
            f"this needs the '{extra}' extra ({error.name} is not installed): "
            f"run pip install '.[{extra}]' in Reticent's folder"
        ) from None
