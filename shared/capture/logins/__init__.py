"""Logging in to sites, staying logged in, and keeping the secrets out of the archive."""
