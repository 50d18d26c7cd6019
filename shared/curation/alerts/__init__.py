"""Alerts: detects problems and changes, and sends them to webhooks and by email."""
