"""Detects traps, which make URLs without end, and views, which only show again what is already held."""
