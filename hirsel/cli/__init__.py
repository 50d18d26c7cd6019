"""The `hirsel` command."""
