"""The Python API: crawling from a program, and a client for the server."""
