"""Letting URLs into a launch."""
