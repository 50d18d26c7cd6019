"""Reading what was captured: the index, records and access rules."""
