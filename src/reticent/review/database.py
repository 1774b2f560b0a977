"""A connection to SQLite or PostgreSQL, with its tables brought up to date."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Any

from sqlalchemy import URL, Connection, Table, create_engine, event, inspect, make_url, text
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.exc import ArgumentError, SQLAlchemyError

from reticent.errors import InputError, StoreError, needs_extra
from reticent.files import home, prepare
from reticent.review.tables import REVISION

VERSION_TABLE = "reticent_version"
_WAIT_SECONDS = 15
_MIGRATION_LOCK = 0x7265746963656E74


class Database:
    """`where` is a URL, or the path of an SQLite file. By default it lies under RETICENT_HOME."""

    def __init__(self, where: str | Path | None = None) -> None:
        url = _url(where or home() / "reticent.db")
        self._sqlite = url.get_backend_name() == "sqlite"
        # SQLite has one writer, and makes the others poll. Threads wait their turn here instead.
        self._writer = threading.Lock() if self._sqlite else nullcontext()
        if self._sqlite:
            prepare(path := Path(url.database or ""))
            if not path.exists():
                path.touch(mode=0o600)
            self._engine = create_engine(url, hide_parameters=True, connect_args={"timeout": _WAIT_SECONDS})
            event.listen(self._engine, "connect", _set_up_sqlite)
        else:
            patience = {"connect_timeout": _WAIT_SECONDS}
            with needs_extra("postgres"):
                self._engine = create_engine(
                    url, hide_parameters=True, pool_pre_ping=True, connect_args=patience
                )
        try:
            self._migrate()
        except StoreError as error:
            raise InputError(f"{error}: check --database, and that it is running and has room") from None

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        try:
            with self._engine.connect() as connection:
                yield connection
        except SQLAlchemyError as error:
            cause = getattr(error, "orig", error)
            name = getattr(cause, "sqlite_errorname", type(cause).__name__)
            raise StoreError(f"the database failed ({name})") from None

    @contextmanager
    def writing(self) -> Iterator[Connection]:
        """One transaction, which is on disk when the block ends."""
        with self._writer, self.reading() as connection, connection.begin():
            if self._sqlite:
                connection.exec_driver_sql("BEGIN IMMEDIATE")
            yield connection

    def insert(self, table: Table) -> sqlite.Insert | postgresql.Insert:
        """An insert that can be told what to do on a conflict."""
        return sqlite.insert(table) if self._sqlite else postgresql.insert(table)

    def scrub(self) -> None:
        """Deleted text lingers in SQLite's write-ahead log until that is emptied."""
        if self._sqlite:
            with self._writer, self.reading() as connection:
                connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)")

    def close(self) -> None:
        self._engine.dispose()

    def _migrate(self) -> None:
        with self.reading() as connection:
            found = None
            if inspect(connection).has_table(VERSION_TABLE):
                found = connection.scalar(text(f"SELECT version_num FROM {VERSION_TABLE}"))
        if found == REVISION:
            return
        if found and not (found.isdigit() and int(found) < int(REVISION)):
            raise InputError("a later release made this database, and it was left as it is: upgrade Reticent")
        from alembic.command import upgrade
        from alembic.config import Config

        with self.writing() as connection:
            if not self._sqlite:  # Several proxies may start at once.
                connection.execute(text(f"SELECT pg_advisory_xact_lock({_MIGRATION_LOCK})"))
            config = Config(attributes={"connection": connection})
            config.set_main_option("script_location", "reticent.review:migrations")
            upgrade(config, REVISION)


def _url(where: str | Path) -> URL:
    if "://" not in str(where):
        return URL.create("sqlite", database=str(Path(where).expanduser()))
    try:
        url = make_url(str(where))
    except (ArgumentError, ValueError):
        url = URL.create("unknown")
    if url.get_backend_name() in ("postgresql", "postgres"):
        return url.set(drivername="postgresql+psycopg")
    if url.drivername == "sqlite" and url.database not in (None, "", ":memory:"):
        return url
    raise InputError("the database must be a file's path, or a URL like postgresql://user@host/name")


def _set_up_sqlite(connection: Any, _: object) -> None:
    connection.isolation_level = None  # `writing` begins its own transactions.
    for pragma in ("journal_mode=WAL", "synchronous=FULL", "foreign_keys=ON", "secure_delete=ON"):
        connection.execute(f"PRAGMA {pragma}")
