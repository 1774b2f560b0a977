"""A user's own prompt template, from a TOML or JSON file."""

from pathlib import Path
from typing import Literal

from reticent.language.prompt import PLACEHOLDER, REFUSAL, Template
from reticent.policy.schema import Table, validated
from reticent.policy.source import Source

_SYSTEM, _USER = ("personal_policy", "user_info"), ("domain", "scenario", "question")
# For each text, the placeholders that it may have, and those that it must.
_PLACEHOLDERS = {
    "system": (_SYSTEM, _SYSTEM),
    "user": (_USER, ("question",)),
    "system_without_policy": (_SYSTEM, ("user_info",)),
}


class _File(Table):
    version: Literal[1] = 1
    system: str
    user: str
    system_without_policy: str | None = None


def load_template(path: Path) -> Template:
    file = validated(_File, source := Source.read(path))
    texts = (file.system, file.user, file.system_without_policy or file.system)
    template = Template(*(text.replace("\r\n", "\n").strip() for text in texts))
    for key, (known, needed) in _PLACEHOLDERS.items():
        found = PLACEHOLDER.findall(getattr(template, key))
        if unknown := [name for name in found if name not in known]:
            fix = ", ".join(f"{{{name}}}" for name in known)
            raise source.error((key,), f"nothing fills {{{unknown[0]}}} here; use {fix}")
        if lacking := [name for name in needed if name not in found]:
            raise source.error((key,), f"this text needs {{{lacking[0]}}}; add it")
    if REFUSAL.lower() not in f"{template.system} {template.user}".lower():
        raise source.error(("system",), f'refusals are scored by the words "{REFUSAL}"; ask for those')
    return template
