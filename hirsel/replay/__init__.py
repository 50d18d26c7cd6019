"""Replay by pywb, which runs in an environment and a process of its own."""
