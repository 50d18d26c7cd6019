"""Decisions that need no I/O (scope, politeness, schedules, verdicts), and the job's model."""
