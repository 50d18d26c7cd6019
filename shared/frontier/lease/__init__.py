"""Leases: batches of URLs for one worker. Each lease holds its host's token, which enforces politeness."""
