"""Checking that captured pages replay, and fetching what they lack."""
