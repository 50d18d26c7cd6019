"""Rendering pages in Chromium, behind a proxy that archives everything they load."""
