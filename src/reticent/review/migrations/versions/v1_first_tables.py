"""People, holds, readings and events."""

from alembic import op
from sqlalchemy import JSON, Boolean, Column, Double, ForeignKey, Integer, String

revision, down_revision = "1", None


def _person(primary_key: bool = False) -> Column[str]:
    owner = ForeignKey("reticent_people.id", ondelete="CASCADE")
    return Column("person", String, owner, nullable=False, primary_key=primary_key)


def upgrade() -> None:
    op.create_table(
        "reticent_people",
        Column("id", String, primary_key=True),
        Column("name", String, nullable=False, unique=True),
        Column("policy", String, nullable=False),
        Column("profile", String),
        Column("agent_key", String, unique=True),
        Column("reviewer_key", String, unique=True),
    )
    op.create_table(
        "reticent_holds",
        Column("id", String, primary_key=True),
        _person(),
        Column("via", String, nullable=False),
        Column("state", String, nullable=False),
        Column("revision", Integer, nullable=False),
        Column("created", Double, nullable=False),
        Column("changed", Double, nullable=False),
        Column("expires", Double),
        Column("fingerprint", String),
        Column("courier", String),
        Column("summary", JSON, nullable=False),
        Column("case", JSON),
        Column("result", JSON),
        Column("note", String, nullable=False),
    )
    op.create_index("reticent_holds_repeat", "reticent_holds", ["person", "fingerprint"], unique=True)
    op.create_index("reticent_holds_state", "reticent_holds", ["state", "person", "created"])
    op.create_index("reticent_holds_expires", "reticent_holds", ["expires"])
    op.create_table(
        "reticent_readings",
        _person(primary_key=True),
        Column("digest", String, primary_key=True),
        Column("read", Double, nullable=False),
        Column("expires", Double, nullable=False),
        Column("size", Integer, nullable=False),
        Column("content", JSON, nullable=False),
    )
    op.create_index("reticent_readings_read", "reticent_readings", ["person", "read"])
    op.create_table(
        "reticent_events",
        Column("id", String, primary_key=True),
        _person(),
        Column("at", Double, nullable=False),
        Column("via", String, nullable=False),
        Column("action", String, nullable=False),
        Column("observed", Boolean, nullable=False),
        Column("hold", String),
        Column("summary", JSON, nullable=False),
    )
    op.create_index("reticent_events_person", "reticent_events", ["person", "at"])
    op.create_index("reticent_events_at", "reticent_events", ["at"])
