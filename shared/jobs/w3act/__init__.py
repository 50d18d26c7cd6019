"""W3ACT, the UK Web Archive's curation tool: its API, and its crawl feed as a source of jobs."""
