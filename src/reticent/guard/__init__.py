"""Message in, verdict out: checks what any agent sends, for the recipient at hand. No torch.

Start at `Guard.check` in `core.py`.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from reticent.guard.core import Guard
    from reticent.guard.opinion import SecondOpinion
    from reticent.guard.request import Request
    from reticent.guard.verdict import Finding, Verdict

__all__ = ["Finding", "Guard", "Request", "SecondOpinion", "Verdict"]

_HOMES = {
    "Finding": "verdict",
    "Guard": "core",
    "Request": "request",
    "SecondOpinion": "opinion",
    "Verdict": "verdict",
}


def __getattr__(name: str) -> Any:
    # On demand, so that reading a request or a verdict does not load the detectors.
    if name in _HOMES:
        return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
    raise AttributeError(f"module '{__name__}' has no attribute '{name}'")
