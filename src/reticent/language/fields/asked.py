"""What a question asks for."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Asked:
    """`details` with no fields is a personal fact that could not be placed.

    `writing` is any ordinary request; its fields are the details that the text is to include.
    """

    fields: tuple[str, ...]
    kind: Literal["details", "writing"]
