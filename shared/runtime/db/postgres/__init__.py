"""The cluster's database, and the only code that imports psycopg."""
