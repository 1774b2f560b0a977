"""Which of a person's fields does a question ask for?"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from reticent.language.embedding import shared_encoder


@dataclass(frozen=True)
class Asked:
    fields: tuple[str, ...]
    kind: Literal["details", "writing"]


class FieldFinder:
    def __init__(self) -> None:
        self._templates: dict[str, list[float]] = {}

    def find(self, question: str, names: Sequence[str]) -> Asked:
        encoder = shared_encoder()
        templates = {f"what is your {name.replace('_', ' ')}?": name for name in names}
        if (text := question.strip().lower()) in templates:
            return Asked((templates[text],), "details")
        for template in templates.keys() - self._templates.keys():
            self._templates[template] = encoder.embed([template])[0].tolist()
        fields = []
        for clause in encoder.embed(re.split(r"[,.?]\s|\band\b", text)):
            scores = [(float(clause @ self._templates[t]), name) for t, name in templates.items()]
            score, name = max(scores, default=(0.0, ""))
            if score > 0.5:
                fields.append(name)
        personal = fields or re.search(r"\byour\b", text)
        return Asked(tuple(dict.fromkeys(fields)), "details" if personal else "writing")
