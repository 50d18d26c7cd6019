"""Lending each host's URLs to one worker at a time."""
