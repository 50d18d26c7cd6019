"""The reading room: published collections, for anyone, on a port of its own."""
