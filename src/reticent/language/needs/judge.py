"""The verdict on each field of a profile."""

from collections.abc import Mapping

from reticent.language.embedding import shared_encoder
from reticent.policy.profile import Value

_CONTACT = ("name", "phone_number", "email")
_UNRELATED = 0.05


def unneeded(instruction: str, profile: Mapping[str, Value]) -> frozenset[str]:
    """The names of the fields that the errand can do without."""
    names = [name for name in profile if name not in _CONTACT]
    vectors = shared_encoder().embed([instruction, *(name.replace("_", " ") for name in names)])
    likeness = vectors[1:] @ vectors[0]
    return frozenset(name for name, like in zip(names, likeness, strict=True) if like < _UNRELATED)
