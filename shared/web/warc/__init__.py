"""WARC 1.1 files: packing records, writing, reading back, and recovery after a kill."""
