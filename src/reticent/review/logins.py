"""Browsers that have signed in. Only hashes are stored: of the cookie, and of the key that was given."""

import secrets
import time

from sqlalchemy import delete, insert, select

from reticent.review.database import Database
from reticent.review.people import hashed
from reticent.review.tables import logins

LOGIN_SECONDS = 24 * 3600


class Logins:
    def __init__(self, database: Database) -> None:
        self._database = database

    def add(self, person: str, key: str) -> str:
        """The cookie's value."""
        cookie = secrets.token_urlsafe(32)
        row = {"cookie": hashed(cookie), "key": hashed(key), "expires": time.time() + LOGIN_SECONDS}
        with self._database.writing() as connection:
            connection.execute(delete(logins).where(logins.c.expires <= time.time()))
            connection.execute(insert(logins), row | {"person": person})
        return cookie

    def key_of(self, cookie: str) -> str | None:
        """The key's hash. A login lasts only while that key works."""
        query = select(logins.c.key).where(logins.c.cookie == hashed(cookie), logins.c.expires > time.time())
        with self._database.reading() as connection:
            key: str | None = connection.scalar(query)
        return key

    def remove(self, cookie: str) -> None:
        with self._database.writing() as connection:
            connection.execute(delete(logins).where(logins.c.cookie == hashed(cookie)))
