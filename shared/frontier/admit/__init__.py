"""Adding URLs to a launch's frontier: deduplication, limits, and which seed owns each URL."""
