"""Follows a guide as its reader would: block by block, in a shell, in an empty folder.

With `RETICENT_TEST_INSTALLS`, which `.ci/run` sets, the commands come from installs of the wheel.
"""

import os
import re
import shlex
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

ROOT = Path(__file__).parents[2]
REVIEW_ID = r"rv_[0-9a-f]+"
URL = r"http://127\.0\.0\.1:\d+"
_VARYING = re.compile(rf"({REVIEW_ID}|{URL}|\d{{4}}-\d\d-\d\d \d\d:\d\d)")


def programs(install):
    installs = os.environ.get("RETICENT_TEST_INSTALLS")
    return Path(installs, install, "bin") if installs else Path(sys.executable).parent


def shows(output, shown):
    """Whether every shown line is there, in order. `...` stands for anything."""
    lines = iter(_plain(output).splitlines())
    wanted = [line for line in _plain(shown).splitlines() if line not in ("", "...")]
    patterns = [".*".join(map(re.escape, line.split("..."))) for line in wanted]
    return all(any(re.fullmatch(pattern, line) for line in lines) for pattern in patterns)


def _plain(text):
    return "\n".join(" ".join(line.split()) for line in _VARYING.sub("*", text).splitlines())


class Guide(ExitStack):
    def __init__(self, page, install, folder, **environment):
        super().__init__()
        self.blocks = re.findall(r"```(\w+)\n(.*?)```", (ROOT / page).read_text(encoding="utf-8"), re.DOTALL)
        self.folder, self._ids, self._urls = folder, [], {}
        path = f"{programs(install)}{os.pathsep}{os.environ['PATH']}"
        self._environment = os.environ | environment | {"PATH": path}
        (folder / "examples").symlink_to(ROOT / "examples")

    def block(self, language):
        """The next one, with the addresses that the servers really have."""
        kind, text = self.blocks.pop(0)
        assert kind == language
        return re.sub(URL, lambda url: self._urls.get(url[0], url[0]), text)

    def run(self, flags=None, compare=True):
        """The next block's commands. Gives each one's status and output.

        `flags` adds some to the commands that begin with its keys.
        """
        results = []
        for step in re.split(r"^\$ ", self.block("console"), flags=re.MULTILINE)[1:]:
            command, _, shown = step.partition("\n")
            command = re.sub(REVIEW_ID, self._real_id, command)
            command += "".join(
                f" {more}" for start, more in (flags or {}).items() if command.startswith(start)
            )
            if command.startswith("export "):
                self._environment.update([shlex.split(command)[1].split("=", 1)])
                continue
            status, output = self.serve(command, shown) if re.search(URL, shown) else self.shell(command)
            assert status in (0, 1), f"{command}\n{output}"
            assert "Traceback" not in output, f"{command}\n{output}"
            assert not compare or shows(output, shown), f"{command}\n{output}"
            self._ids += zip(re.findall(REVIEW_ID, shown), re.findall(REVIEW_ID, output), strict=False)
            results.append((status, output))
        return results

    def shell(self, command):
        process = self._start(command)
        output = process.communicate()[0]
        return process.returncode, output

    def serve(self, command, shown):
        """Leaves it running, on a free port. Gives what it printed up to the last line that is shown."""
        process, output = self._start(f"exec {command} --port 0"), ""
        self.callback(process.communicate)
        self.callback(process.terminate)
        for line in process.stdout:
            output += line
            if shows(line, shown.splitlines()[-1]):
                self._urls[re.search(URL, shown)[0]] = re.search(URL, line)[0]
                return 0, output
        raise AssertionError(f"{command} ended:\n{output}")

    def _start(self, command):
        return subprocess.Popen(
            command,
            shell=True,
            cwd=self.folder,
            env=self._environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )

    def _real_id(self, typed):
        return next(real[: len(typed[0])] for shown, real in self._ids if shown.startswith(typed[0]))
