"""What the public may see: the one rule, and the index and sites under it."""
