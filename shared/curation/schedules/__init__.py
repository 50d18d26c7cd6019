"""Launching jobs on time, from files and from W3ACT's feed, and remembering what was launched."""

from hirsel.shared.curation.schedules.missed import Missed, missed_launches

__all__ = ["Missed", "missed_launches"]
