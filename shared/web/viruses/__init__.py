"""Scanning captures with ClamAV."""
