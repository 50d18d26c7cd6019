"""Alembic runs this, inside the transaction that `upgrade` opened, or to write the SQL out."""

from alembic import context

if context.is_offline_mode():
    context.configure(dialect_name=context.config.attributes["dialect"], transactional_ddl=False)
else:
    context.configure(connection=context.config.attributes["connection"])
context.run_migrations()
