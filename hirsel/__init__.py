"""Hirsel, a web-archiving crawler."""
