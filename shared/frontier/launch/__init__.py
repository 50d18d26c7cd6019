"""Starting, stopping and deleting launches."""
