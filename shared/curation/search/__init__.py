"""Search: the text of captures, the index that is derived from it, and queries."""
