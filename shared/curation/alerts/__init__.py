"""Telling an operator's webhook of trouble."""
