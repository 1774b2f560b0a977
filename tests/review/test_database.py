import socket
import sqlite3
import threading
from contextlib import closing

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory
from reviewing import DAY, case, pass_time
from sqlalchemy import event, text

from reticent.errors import InputError, StoreError
from reticent.review import migrations, tables
from reticent.review.database import VERSION_TABLE
from reticent.review.hold import Reading
from reticent.review.store import Store


def on_disk(folder):
    return b"".join(path.read_bytes() for path in folder.glob("store.db*"))


def test_the_migrations_make_the_tables(store):
    with store.database.reading() as connection:
        context = MigrationContext.configure(connection, opts={"version_table": VERSION_TABLE})
        assert compare_metadata(context, tables.metadata) == []
    assert ScriptDirectory(migrations.__path__[0]).get_heads() == [tables.REVISION]


def test_the_default_database_is_private(home):
    with closing(Store()) as store:
        store.people.add("ada", "privacy-max")
        assert {path.stat().st_mode & 0o077 for path in [home, *home.iterdir()]} == {0}


def test_a_later_releases_database_is_refused(store, database):
    with store.database.writing() as connection:
        connection.execute(text(f"UPDATE {VERSION_TABLE} SET version_num = '999'"))
    with pytest.raises(InputError, match="later release"):
        Store(database)
    with store.database.reading() as connection:
        assert connection.scalar(text(f"SELECT version_num FROM {VERSION_TABLE}")) == "999"


def test_a_later_releases_file_keeps_every_byte(tmp_path):
    with closing(sqlite3.connect(tmp_path / "store.db")) as later:
        later.executescript(f"CREATE TABLE {VERSION_TABLE} AS SELECT '999' AS version_num")
    before = on_disk(tmp_path)
    with pytest.raises(InputError, match="later release"):
        Store(tmp_path / "store.db")
    assert on_disk(tmp_path) == before


def test_a_file_that_is_no_database_is_refused_and_kept(policy_file):
    before = policy_file.read_bytes()
    with pytest.raises(InputError, match="NOTADB"):
        Store(policy_file)
    assert policy_file.read_bytes() == before


def test_opening_waits_for_a_writer_before_switching_to_the_log(tmp_path):
    with closing(sqlite3.connect(tmp_path / "store.db", check_same_thread=False)) as other:
        other.execute("BEGIN IMMEDIATE")
        (release := threading.Timer(0.3, other.rollback)).start()
        with closing(Store(tmp_path / "store.db")) as store, store.database.reading() as connection:
            assert connection.scalar(text("PRAGMA journal_mode")) == "wal"
        release.join()


def test_an_unreachable_server_is_reported_without_its_password():
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))  # It is ours, and does not listen.
        with pytest.raises(InputError, match="check --database") as error:
            Store(f"postgresql://ada:hunter2@127.0.0.1:{closed.getsockname()[1]}/db")
    assert "hunter2" not in str(error.value)
    assert error.value.__cause__ is None


@pytest.mark.parametrize(
    "where", ["mysql://a:hunter2@h/d", "postgres:/a:hunter2@h/d", "host=h password=hunter2", "sqlite://"]
)
def test_what_is_neither_a_path_nor_a_known_url_makes_no_file(where, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InputError, match="must be a file's path") as error:
        Store(where)
    assert "hunter2" not in str(error.value)
    assert not list(tmp_path.iterdir())


def test_a_full_database_refuses_a_hold_and_keeps_the_rest(tmp_path):
    with closing(Store(tmp_path / "store.db")) as store:
        ada = store.people.add("ada", "privacy-max")
        first = store.holds.add(ada.id, "chat", case(), DAY)

        def no_more_pages(connection, *_):
            connection.execute("PRAGMA max_page_count=1")

        event.listen(store.database._engine, "checkout", no_more_pages)
        with pytest.raises(StoreError, match=r"^the database failed \(SQLITE_FULL\)$"):
            store.holds.add(ada.id, "chat", case("private " * 20_000), DAY)
        assert store.holds.find(whole=True) == [first]
        store.erase(ada)
        store.holds.add(ada.id, "chat", case(), DAY)


@pytest.mark.parametrize("how", ["erase", "remove", "expire"])
def test_deleted_text_is_gone_from_the_file_and_its_log(how, tmp_path, monkeypatch):
    # The second store is a running proxy, which keeps the log from being removed.
    with closing(Store(tmp_path / "store.db")) as store, closing(Store(tmp_path / "store.db")):
        ada, bob = store.people.add("ada", "privacy-max"), store.people.add("bob", "privacy-max")
        for number in range(60):
            for person, word, keep in ((ada, "sertraline", DAY), (bob, "tomatoes", 9 * DAY)):
                words = f"{number} " + f"{word} " * (1 + number**3 % 211)
                store.holds.move(store.holds.add(person.id, "chat", case(words), keep), "approved")
                store.readings.add(person.id, [Reading(words)], keep)
        assert b"sertraline" in on_disk(tmp_path)
        if how == "expire":
            pass_time(monkeypatch, 2 * DAY)
        {"erase": store.erase, "remove": store.people.remove, "expire": lambda _: store.sweep()}[how](ada)
        assert on_disk(tmp_path).count(b"sertraline") == 0
        assert b"tomatoes" in on_disk(tmp_path)


def test_erasing_says_so_if_a_reader_keeps_the_text_in_the_log(tmp_path, monkeypatch):
    monkeypatch.setattr("reticent.review.database._WAIT_SECONDS", 0.05)
    with (
        closing(Store(tmp_path / "store.db")) as store,
        closing(sqlite3.connect(tmp_path / "store.db")) as other,
    ):
        ada = store.people.add("ada", "privacy-max")
        store.holds.add(ada.id, "chat", case("sertraline"), DAY)
        other.execute("BEGIN")
        other.execute("SELECT * FROM reticent_holds").fetchall()
        with pytest.raises(StoreError, match="still has the text"):
            store.erase(ada)
