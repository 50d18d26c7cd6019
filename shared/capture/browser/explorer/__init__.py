"""Explores a rendered page: scrolls it, and uses its controls for as long as they bring more."""
