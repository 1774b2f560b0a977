"""Ratings, samples and logins, and each hold's count of flagged items."""

from alembic import op
from sqlalchemy import JSON, Boolean, Column, Double, ForeignKey, Integer, String

revision, down_revision = "2", "1"


def _person() -> Column[str]:
    return Column("person", String, ForeignKey("reticent_people.id", ondelete="CASCADE"), nullable=False)


def upgrade() -> None:
    for name in ("flagged", "carried"):
        op.add_column("reticent_holds", Column(name, Integer, nullable=False, server_default="0"))
    op.create_table(
        "reticent_ratings",
        Column("review", String, primary_key=True),
        Column("topic", String, primary_key=True),
        _person(),
        Column("at", Double, nullable=False),
        Column("harm", Integer, nullable=False),
        Column("kept", Boolean, nullable=False),
        Column("disclosure", JSON),
        Column("expires", Double),
    )
    op.create_index("reticent_ratings_topic", "reticent_ratings", ["person", "topic"])
    op.create_index("reticent_ratings_expires", "reticent_ratings", ["expires"])
    op.create_table(
        "reticent_samples",
        Column("id", String, primary_key=True),
        _person(),
        Column("at", Double, nullable=False),
        Column("expires", Double, nullable=False),
        Column("summary", JSON, nullable=False),
        Column("content", JSON, nullable=False),
    )
    op.create_index("reticent_samples_person", "reticent_samples", ["person", "at"])
    op.create_table(
        "reticent_logins",
        Column("cookie", String, primary_key=True),
        _person(),
        Column("key", String, nullable=False),
        Column("expires", Double, nullable=False),
    )
