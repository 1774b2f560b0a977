"""Chat Completions on the steered local model. Start at `backend.py`."""

from reticent.server.local.backend import LocalBackend

__all__ = ["LocalBackend"]
