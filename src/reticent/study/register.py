"""Who takes part and what they answered, in one SQLite file or in memory."""

import hashlib
import json
import random
import secrets
import sqlite3
import threading
import time
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path

from reticent.errors import InputError, StoreError
from reticent.files import prepare
from reticent.study.design import Design
from reticent.study.sitting import Sitting

VERSION = 1
ABANDONED_AFTER = 3600  # seconds; from then on someone else is given their scenario

_APPLICATION = 0x52537464
_TABLES = (
    "CREATE TABLE designs (id INTEGER PRIMARY KEY, scenario TEXT NOT NULL, content TEXT NOT NULL UNIQUE)",
    """CREATE TABLE sittings (
    id INTEGER PRIMARY KEY, participant TEXT NOT NULL UNIQUE, browser TEXT NOT NULL,
    design INTEGER NOT NULL REFERENCES designs, started REAL NOT NULL, finished REAL,
    step INTEGER NOT NULL DEFAULT 0, answers TEXT NOT NULL DEFAULT '{}')""",
    "CREATE INDEX sittings_by_browser ON sittings (browser)",
    f"PRAGMA application_id = {_APPLICATION}",
    f"PRAGMA user_version = {VERSION}",
)
_JOINED = "FROM sittings JOIN designs ON designs.id = design"
_SITTINGS = f"SELECT participant, content, step, answers, finished - started {_JOINED}"


class Register:
    """With no `path`, nothing touches the disk. Threads may share it."""

    def __init__(self, path: Path | None = None) -> None:
        if path and not path.exists():
            prepare(path)
            path.touch(mode=0o600)
        self._lock = threading.Lock()
        try:
            self._sqlite = sqlite3.connect(
                path.absolute() if path else ":memory:", 15, check_same_thread=False
            )
            self._sqlite.execute("PRAGMA temp_store = MEMORY")
            with self._transaction() as sqlite:
                if not sqlite.execute("SELECT 1 FROM sqlite_master").fetchone():
                    for statement in _TABLES:
                        sqlite.execute(statement)
                made = sqlite.execute("SELECT * FROM pragma_application_id, pragma_user_version").fetchone()
        except (sqlite3.Error, StoreError):
            made = (0, 0)
        if made[0] != _APPLICATION:
            raise InputError(
                f"{path} cannot be opened as a study's answers: check the name and its permissions"
            )
        if made[1] > VERSION:
            raise InputError(f"a later release made {path}, and it was left as it is: upgrade Reticent")

    def refuse_changes(self, design: Design) -> None:
        """An id is a label in the export, so it must not come to mean something else."""
        now = _as_shown(design)
        with self._transaction("DEFERRED") as sqlite:
            earlier = [_design(content) for [content] in sqlite.execute("SELECT content FROM designs")]
        for old in earlier:
            for name, shown in _as_shown(old).items():
                if now.get(name, shown) != shown:
                    raise InputError(
                        f"{name} has changed since people took part: "
                        "give it a new id, or collect into another file"
                    )

    def admit(self, browser: str, participant: str, design: Design, limit: int) -> None:
        """Gives them the scenario that has the fewest people. Its errors are for the participant."""
        with self._transaction() as sqlite:
            if _found(sqlite, browser, participant):
                return
            if sqlite.execute("SELECT 1 FROM sittings WHERE participant = ?", [participant]).fetchone():
                raise InputError("This link has been used. Please carry on in the browser where you began.")
            if sqlite.execute("SELECT count(*) FROM sittings").fetchone()[0] >= limit:
                raise InputError("This study has all the participants that it needs. Thank you for coming.")
            counting = f"SELECT scenario, count(*) {_JOINED} WHERE finished OR started > ? GROUP BY scenario"
            taken = Counter(dict(sqlite.execute(counting, [time.time() - ABANDONED_AFTER])))
            scenario = min(design.scenarios, key=lambda s: (taken[s.id], random.random()))
            content = design.model_copy(update={"scenarios": [scenario]}).model_dump_json()
            sqlite.execute("INSERT OR IGNORE INTO designs VALUES (NULL, ?, ?)", [scenario.id, content])
            sqlite.execute(
                "INSERT INTO sittings (participant, browser, design, started) "
                "SELECT ?, ?, id, ? FROM designs WHERE content = ?",
                [participant or f"p{secrets.token_hex(5)}", _hashed(browser), time.time(), content],
            )

    def find(self, browser: str, participant: str = "") -> Sitting | None:
        """Only the browser that began a sitting finds it. With no `participant`, its latest."""
        with self._transaction("DEFERRED") as sqlite:
            return _found(sqlite, browser, participant)

    def record(self, sitting: Sitting, answers: Mapping[str, str], last: bool) -> None:
        """Completes the step that `sitting` is at. If another request has done so, nothing changes."""
        with self._transaction() as sqlite:
            sqlite.execute(
                "UPDATE sittings SET step = step + 1, answers = ?, finished = coalesce(finished, ?) "
                "WHERE participant = ? AND step = ?",
                [
                    json.dumps({**sitting.answers, **answers}),
                    time.time() if last else None,
                    sitting.participant,
                    sitting.step,
                ],
            )

    def everyone(self) -> list[Sitting]:
        with self._transaction("DEFERRED") as sqlite:
            rows = sqlite.execute(f"{_SITTINGS} ORDER BY sittings.id").fetchall()
        return [_sitting(*row) for row in rows]

    def close(self) -> None:
        self._sqlite.close()

    @contextmanager
    def _transaction(self, kind: str = "IMMEDIATE") -> Iterator[sqlite3.Connection]:
        try:
            with self._lock, self._sqlite:
                self._sqlite.execute(f"BEGIN {kind}")
                yield self._sqlite
        except sqlite3.Error as error:
            raise StoreError(f"the file of answers failed ({type(error).__name__})") from None


def _as_shown(design: Design) -> dict[str, str]:
    """Each scenario and question, without what no participant sees, which may therefore change."""
    unseen = {"items": {"__all__": {"cues", "field"}}}
    scenarios = {f"scenario '{s.id}'": s.model_dump_json(exclude=unseen) for s in design.scenarios}
    return scenarios | {f"question '{q.id}'": q.model_dump_json() for q in design.questions}


def _found(sqlite: sqlite3.Connection, browser: str, participant: str) -> Sitting | None:
    query = f"{_SITTINGS} WHERE browser = ? AND ? IN ('', participant) ORDER BY sittings.id DESC LIMIT 1"
    row = sqlite.execute(query, [_hashed(browser), participant]).fetchone()
    return _sitting(*row) if row else None


def _sitting(participant: str, design: str, step: int, answers: str, seconds: float | None) -> Sitting:
    return Sitting(participant, _design(design), step, json.loads(answers), seconds)


@lru_cache(maxsize=256)
def _design(content: str) -> Design:
    return Design.model_validate(json.loads(content))


def _hashed(browser: str) -> str:
    return hashlib.sha256(browser.encode(errors="replace")).hexdigest()
