"""Fetches leased URLs politely, writes the responses to WARCs, and recovers WARCs after a crash or damage."""
