"""Launching jobs on time, from files and from W3ACT's feed, and remembering what was launched."""
