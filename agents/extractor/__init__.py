"""The work of an extractor: reading captures, and following what their seeds allow."""
