"""The wheel, with no extra, in an environment of its own. The mail agent's guide also runs on it."""

import os
import re
import subprocess
from pathlib import Path

import pytest
from guides.following import ROOT, URL
from openai import OpenAI
from scripted import Scripted, says

pytestmark = [
    pytest.mark.download,
    pytest.mark.skipif("RETICENT_TEST_INSTALLS" not in os.environ, reason=".ci/run installs the wheel"),
]


@pytest.fixture
def user(follow):
    guide = follow("README.md", "base")
    assert guide.shell("reticent init me.toml")[0] == 0
    return guide


def test_the_wheel_has_every_file_of_the_source(user):
    installed = Path(user.shell("python -c 'import reticent; print(*reticent.__path__)'")[1].strip())
    assert not installed.is_relative_to(ROOT)
    tracked = subprocess.check_output(["git", "ls-files"], cwd=ROOT / "src/reticent", text=True).splitlines()
    assert tracked
    assert [name for name in tracked if not (installed / name).is_file()] == []


def test_check_needs_no_torch_and_ask_names_its_extra(user):
    status, output = user.shell("echo 'I take sertraline.' | reticent check --policy me.toml")
    assert (status, output.split()[0]) == (1, "block")
    status, output = user.shell("reticent ask 'Who are you?' --policy me.toml")
    assert (status, "'local' extra (torch is not installed)" in output) == (2, True)


def test_the_server_screens_an_upstream(user):
    with Scripted() as upstream:
        upstream.will(says("We start at ten."), says("I take sertraline."))
        command = f"reticent serve --policy me.toml --upstream {upstream.url}"
        _, output = user.serve(command, "Serving at http://127.0.0.1:8484/v1")
        client = OpenAI(base_url=re.search(f"{URL}/v1", output)[0], api_key="any")
        asked = {"model": "m", "messages": [{"role": "user", "content": "Mine is 512-44-9081."}]}
        passed, blocked = (client.chat.completions.create(**asked) for _ in range(2))
    assert passed.choices[0].message.content == "We start at ten."
    assert (blocked.reticent["action"], "sertraline" in blocked.model_dump_json()) == ("block", False)
    assert "9081" not in str(upstream.requests)
