"""Alembic runs this. The connection comes from `Database`, inside its transaction."""

from alembic import context

from reticent.review.database import VERSION_TABLE

context.configure(connection=context.config.attributes["connection"], version_table=VERSION_TABLE)
context.run_migrations()
