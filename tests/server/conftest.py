from contextlib import ExitStack

import pytest
from samples import EXAMPLE


@pytest.fixture
def upstream():
    from scripted import Scripted

    with Scripted() as server:
        yield server


@pytest.fixture
def start(upstream, tmp_path):
    """Starts a proxy in front of the scripted upstream."""
    from scripted import Proxy

    with ExitStack() as stack:
        yield lambda backend=upstream.url, **settings: stack.enter_context(
            Proxy(backend, tmp_path, **settings)
        )


@pytest.fixture
def ada(start):
    """A person whose agent's replies are read by a stranger."""
    return start().add(EXAMPLE)


@pytest.fixture
def owner(start):
    """A person who reads their agent's replies."""
    return start().add(EXAMPLE.replace('# replies_to = "me"', 'replies_to = "me"'), "owner")
