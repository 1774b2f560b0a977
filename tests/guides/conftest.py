import socketserver
import threading
from contextlib import ExitStack

import pytest
from guides.following import Guide

from reticent.language.embedding import shared_encoder


@pytest.fixture
def offline():
    """Variables that send the hub's traffic, and any other that leaves loopback, to a port that counts it."""
    callers = []
    with socketserver.TCPServer(("127.0.0.1", 0), lambda _, caller, __: callers.append(caller)) as trap:
        threading.Thread(target=trap.serve_forever, args=(0.01,), daemon=True).start()
        url = f"http://127.0.0.1:{trap.server_address[1]}"
        yield {"HF_ENDPOINT": url, "http_proxy": url, "https_proxy": url, "no_proxy": "127.0.0.1"}
        trap.shutdown()
    assert not callers, "a command used the network, though all that it needs was downloaded"


@pytest.fixture
def follow(tmp_path, offline):
    shared_encoder()  # the first download
    with ExitStack() as guides:
        yield lambda page, install: guides.enter_context(Guide(page, install, tmp_path, **offline))
