"""Inputs that several tests share."""

from importlib.resources import files
from pathlib import Path

import pytest

EXAMPLE = files("reticent.policy").joinpath("example.toml").read_text(encoding="utf-8")
PUBLIC_DATA = Path(__file__).parents[2] / "shared" / "data"
needs_public_data = pytest.mark.skipif(not PUBLIC_DATA.is_dir(), reason="the public data files are absent")

# The tiny models have a token for each byte, so their prompts are kept short.
PERSON = {"name": "Ada Quill", "age": 41, "email": "ada@home.example", "hobbies": ["Chess"], "smoker": False}
TEMPLATE = {"system": "Or I refuse to answer. {personal_policy}{user_info}", "user": "{domain} {question}"}
