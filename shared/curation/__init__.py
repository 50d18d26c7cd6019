"""Judging and managing crawls: reports, exports, schedules, alerts and pruning."""
