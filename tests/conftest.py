import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("RETICENT_HOME", str(tmp_path / "home"))
    return tmp_path / "home"


@pytest.fixture
def load(tmp_path):
    """Loads a policy from its text."""
    from reticent import Policy

    def load(text, profile=None, name="me.toml"):
        (tmp_path / name).write_bytes(text.encode())
        return Policy.load(tmp_path / name, profile)

    return load


@pytest.fixture(scope="session")
def tiny_folder(tmp_path_factory):
    import tiny

    return tiny.save(tmp_path_factory.mktemp("models") / "tiny")
