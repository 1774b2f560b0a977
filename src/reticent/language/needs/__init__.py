"""Which of a person's fields can an errand, given in free words, do without?"""

from reticent.language.needs.judge import unneeded

__all__ = ["unneeded"]
