"""Transactions on SQLite and PostgreSQL, and the migrations."""
