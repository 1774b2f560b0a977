"""The store's tables. A change here needs a migration. Times are seconds since 1970."""

from sqlalchemy import JSON, Boolean, Column, Double, ForeignKey, Index, Integer, MetaData, String, Table

REVISION = "2"
metadata = MetaData()


def _person(primary_key: bool = False) -> Column[str]:
    owner = ForeignKey("reticent_people.id", ondelete="CASCADE")
    return Column("person", String, owner, nullable=False, primary_key=primary_key)


# Whatever an agent wrote is stored as JSON, since PostgreSQL's text cannot hold a NUL.
_Json = JSON(none_as_null=True)

people = Table(
    "reticent_people",
    metadata,
    Column("id", String, primary_key=True),
    Column("name", String, nullable=False, unique=True),
    Column("policy", String, nullable=False),
    Column("profile", String),
    Column("agent_key", String, unique=True),
    Column("reviewer_key", String, unique=True),
)

holds = Table(
    "reticent_holds",
    metadata,
    Column("id", String, primary_key=True),
    _person(),
    Column("via", String, nullable=False),
    Column("state", String, nullable=False),
    Column("revision", Integer, nullable=False),
    Column("created", Double, nullable=False),
    Column("changed", Double, nullable=False),
    Column("expires", Double),  # null once the text is deleted
    Column("fingerprint", String),  # null once a repeat counts as new
    Column("courier", String),
    Column("summary", _Json, nullable=False),
    Column("case", _Json),
    Column("result", _Json),
    Column("note", String, nullable=False),
    # How many items were flagged when it was held, and how many its present version has.
    Column("flagged", Integer, nullable=False, server_default="0"),
    Column("carried", Integer, nullable=False, server_default="0"),
    Index("reticent_holds_repeat", "person", "fingerprint", unique=True),
    Index("reticent_holds_state", "state", "person", "created"),
    Index("reticent_holds_expires", "expires"),
)

readings = Table(
    "reticent_readings",
    metadata,
    _person(primary_key=True),
    Column("digest", String, primary_key=True),
    Column("read", Double, nullable=False),
    Column("expires", Double, nullable=False),
    Column("size", Integer, nullable=False),
    Column("content", _Json, nullable=False),
    Index("reticent_readings_read", "person", "read"),
)

events = Table(
    "reticent_events",
    metadata,
    Column("id", String, primary_key=True),
    _person(),
    Column("at", Double, nullable=False),
    Column("via", String, nullable=False),
    Column("action", String, nullable=False),
    Column("observed", Boolean, nullable=False),
    Column("hold", String),
    Column("summary", _Json, nullable=False),
    Index("reticent_events_person", "person", "at"),
    Index("reticent_events_at", "at"),
)

ratings = Table(
    "reticent_ratings",
    metadata,
    Column("review", String, primary_key=True),
    Column("topic", String, primary_key=True),
    _person(),
    Column("at", Double, nullable=False),
    Column("harm", Integer, nullable=False),
    Column("kept", Boolean, nullable=False),
    Column("disclosure", _Json),  # this and the next are null unless its proposal is open
    Column("expires", Double),
    Index("reticent_ratings_topic", "person", "topic"),
    Index("reticent_ratings_expires", "expires"),
)

samples = Table(
    "reticent_samples",
    metadata,
    Column("id", String, primary_key=True),
    _person(),
    Column("at", Double, nullable=False),
    Column("expires", Double, nullable=False),
    Column("summary", _Json, nullable=False),
    Column("content", _Json, nullable=False),
    Index("reticent_samples_person", "person", "at"),
)

logins = Table(
    "reticent_logins",
    metadata,
    Column("cookie", String, primary_key=True),
    _person(),
    Column("key", String, nullable=False),
    Column("expires", Double, nullable=False),
)
