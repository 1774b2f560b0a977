"""Reticent makes an LLM agent keep one person's privacy policy. Importing it does not load torch."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from reticent.errors import InputError
from reticent.policy import Decision, Flow, Policy, decide

if TYPE_CHECKING:
    from reticent.answers import Answer, Question
    from reticent.assistant import Assistant
    from reticent.guard import Finding, Guard, SecondOpinion, Verdict

__all__ = [
    "Answer",
    "Assistant",
    "Decision",
    "Finding",
    "Flow",
    "Guard",
    "InputError",
    "Policy",
    "Question",
    "SecondOpinion",
    "Verdict",
    "decide",
]


def __getattr__(name: str) -> Any:
    # On demand, so that commands which only read a policy do not wait for the language models' libraries.
    if name in ("Answer", "Assistant", "Question"):
        return getattr(import_module("reticent.assistant"), name)
    if name in ("Finding", "Guard", "SecondOpinion", "Verdict"):
        return getattr(import_module("reticent.guard"), name)
    raise AttributeError(f"module 'reticent' has no attribute '{name}'")
