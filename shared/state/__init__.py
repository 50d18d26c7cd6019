"""The database: the truth about launches, the frontier, leases and captures."""
