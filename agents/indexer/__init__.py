"""Puts captures into the CDX index, and keeps the crawl logs up to date. Shepherd calls it uristocdxserver."""
