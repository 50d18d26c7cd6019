"""Addresses that are not links: what scripts, data and attributes seem to name. Each is only a guess."""
