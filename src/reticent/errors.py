"""The error that a user can mend, and the commonest cause of one: a missing extra."""

from collections.abc import Iterator
from contextlib import contextmanager


class InputError(ValueError):
    """Bad usage or input. The message is one line, names the fix, and holds no personal value."""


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
