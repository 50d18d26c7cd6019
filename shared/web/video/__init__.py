"""Capturing video so that it plays: one rendition of each stream, and the one that replay offers."""
