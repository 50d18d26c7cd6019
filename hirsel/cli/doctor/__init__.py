"""Checks of an installation, each with how to mend what it finds. They change nothing."""
