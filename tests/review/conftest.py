import pytest
from reviewing import POLICY

from reticent.review.gate import Gate
from reticent.review.store import Store


@pytest.fixture
def store(database):
    yield (store := Store(database))
    store.close()


@pytest.fixture
def ada(store):
    return store.people.add("ada", "privacy-max")


@pytest.fixture
def policy_file(tmp_path):
    (tmp_path / "me.toml").write_text(POLICY)
    return tmp_path / "me.toml"


@pytest.fixture
def gate(policy_file):
    """On SQLite alone: what it tests does not depend on the database."""
    store = Store()
    yield Gate(store, store.people.owner_of(policy_file))
    store.close()
