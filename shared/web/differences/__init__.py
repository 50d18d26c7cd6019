"""What differs between two versions of a page's text, and which of it a reader would call a change."""
