"""Exports: sorted CDXJ, WACZ, and result items as JSON Lines."""
