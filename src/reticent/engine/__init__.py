"""Runs a transformers model fast, with edits for each row. Knows nothing of privacy.

`load` gives a `LocalModel`: a `Chat` that turns messages into tokens, and an `Engine` that runs them.
"""

from reticent.engine.architectures import Site
from reticent.engine.chat import Chat
from reticent.engine.core import Engine
from reticent.engine.decoding import Decoder
from reticent.engine.edits import Edit
from reticent.engine.loading import Identity, LocalModel, load
from reticent.engine.progress import Progress, silent
from reticent.engine.rows import Completion, Row, Token, completions
from reticent.engine.sampling import Sampling

__all__ = [
    "Chat",
    "Completion",
    "Decoder",
    "Edit",
    "Engine",
    "Identity",
    "LocalModel",
    "Progress",
    "Row",
    "Sampling",
    "Site",
    "Token",
    "completions",
    "load",
    "silent",
]
