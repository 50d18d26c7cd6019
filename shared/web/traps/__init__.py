"""Detects crawler traps: families of similar URLs whose pages have stopped showing anything new."""
