"""Keeps NumPy off the cores that the encoder needs."""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache

import numpy  # noqa: F401  # The controller sees only libraries that are loaded.
from threadpoolctl import ThreadpoolController

_lock, _limits, _users = threading.Lock(), ExitStack(), 0


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """After a small product, BLAS's threads spin on every core, which halves the encoder's speed.

    The limit is the whole process's, so it lasts only from the first caller in to the last one out.
    """
    global _users
    with _lock:
        if not _users:
            _limits.enter_context(_controller().limit(limits=1, user_api="blas"))
        _users += 1
    try:
        yield
    finally:
        with _lock:
            _users -= 1
            if not _users:
                _limits.close()


@cache
def _controller() -> ThreadpoolController:
    return ThreadpoolController()
