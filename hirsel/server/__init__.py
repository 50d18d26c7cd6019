"""The HTTP server of `hirsel serve`."""
