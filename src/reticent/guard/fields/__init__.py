"""Finds where a draft discloses one of the owner's profile fields, by its written value or by meaning."""

from reticent.guard.fields.finder import Fields

__all__ = ["Fields"]
