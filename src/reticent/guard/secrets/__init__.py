"""Finds facts in a draft by their meaning: those that the owner listed, and those that the agent has read."""

from reticent.guard.secrets.listed import Listed
from reticent.guard.secrets.unlisted import Unlisted

__all__ = ["Listed", "Unlisted"]
