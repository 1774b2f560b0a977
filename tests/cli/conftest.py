import io
import sys

import pytest

from reticent.cli import main


class Typed(io.TextIOWrapper):
    def isatty(self):
        return True


@pytest.fixture
def reticent(tmp_path, monkeypatch, capsys):
    """Runs a command: its status, output and errors. With `typed`, standard input is a terminal."""
    monkeypatch.chdir(tmp_path)

    def reticent(*arguments, piped="", typed=None):
        kind, text = (io.TextIOWrapper, piped) if typed is None else (Typed, typed)
        monkeypatch.setattr(sys, "argv", ["reticent", *map(str, arguments)])
        monkeypatch.setattr(sys, "stdin", kind(io.BytesIO(text.encode())))
        with pytest.raises(SystemExit) as stop:
            main()
        return stop.value.code, *capsys.readouterr()

    return reticent
