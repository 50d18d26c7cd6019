"""Changing a launch that has begun: its seeds, blocks, failures, budgets and closed branches."""
