"""Alembic runs this inside the transaction that `database.py` has opened."""

from alembic import context

# Its own version table, so that the database can be shared with Airflow or MLflow, which use Alembic too.
context.configure(context.config.attributes["connection"], version_table="docproc_version", transactional_ddl=True)
context.run_migrations()
