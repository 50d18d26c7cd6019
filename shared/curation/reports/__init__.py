"""Reports on launches, worked out from the database: verdicts, counts, progress and explanations."""
