"""Makes a launch from WARC, ARC and WACZ files. `importer.py` has the steps."""
