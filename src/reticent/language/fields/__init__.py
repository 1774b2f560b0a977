"""Works out which of a person's fields a question asks for. It sees field names, never values."""

from reticent.language.fields.asked import Asked
from reticent.language.fields.finder import FieldFinder

__all__ = ["Asked", "FieldFinder"]
