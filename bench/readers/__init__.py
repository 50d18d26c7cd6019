"""The readers' benchmark."""
