"""Reads Spanish, French and German questions, against field names that are in English."""

from reticent.language.fields.foreign.language import ENGLISH, language_of, may_be_borrowed
from reticent.language.fields.foreign.placing import Placing
from reticent.language.fields.foreign.reading import ForeignReading

__all__ = ["ENGLISH", "ForeignReading", "Placing", "language_of", "may_be_borrowed"]
