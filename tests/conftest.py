import os
import secrets

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("RETICENT_HOME", str(tmp_path / "home"))
    for name in ("RETICENT_DATABASE", "RETICENT_AGENT_KEY", "RETICENT_REVIEWER_KEY"):
        monkeypatch.delenv(name, raising=False)
    return tmp_path / "home"


@pytest.fixture(params=["sqlite", "postgres"])
def database(request, tmp_path):
    """An empty database of each kind, as text for `Store` or `--database`."""
    return str(tmp_path / "store.db") if request.param == "sqlite" else request.getfixturevalue("postgres")


@pytest.fixture
def postgres():
    """The URL of a new database on the server that `.ci/run` starts."""
    if not (server := os.environ.get("RETICENT_TEST_POSTGRES")):
        pytest.skip("RETICENT_TEST_POSTGRES is not set; .ci/run sets it")
    import psycopg
    from sqlalchemy import make_url

    name = f"test_{secrets.token_hex(8)}"
    with psycopg.connect(server, autocommit=True) as connection:
        connection.execute(f"CREATE DATABASE {name}")
        yield make_url(server).set(database=name).render_as_string(hide_password=False)
        connection.execute(f"DROP DATABASE {name} WITH (FORCE)")


@pytest.fixture
def load(tmp_path):
    """Loads a policy from its text."""
    from reticent import Policy

    def load(text, profile=None, name="me.toml"):
        (tmp_path / name).write_bytes(text.encode())
        return Policy.load(tmp_path / name, profile)

    return load


@pytest.fixture(scope="module")
def few_examples():
    """Calibration on a handful of examples and candidates, with short replies."""
    from reticent.steering import adasteer, cast, cot, examples, repair

    small = [
        (examples, {"EXAMPLES": 8, "FIRST_ROUND": 1, "LAST_ROUND": 2, "REPLY_TOKENS": 3}),
        (repair, {"HEAD_COUNTS": (2, 5), "STRENGTHS": (1.0, 3.0), "SHARES": (0.5, 1.0)}),
        (cast, {"STRENGTHS": (0.5, 2.0)}),
        (adasteer, {"STRENGTHS": ((1.0, 2.0),)}),
        (cot, {"REASONING_TOKENS": 2}),
    ]
    with pytest.MonkeyPatch.context() as patch:
        for module, values in small:
            for name, value in values.items():
                patch.setattr(module, name, value)
        yield


@pytest.fixture(scope="session")
def tiny_folder(tmp_path_factory):
    import tiny

    return tiny.save(tmp_path_factory.mktemp("models") / "tiny")
