"""Alerts: detects problems, and posts them to the operator's webhook."""
