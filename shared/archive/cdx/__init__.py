"""The built-in CDX index."""
