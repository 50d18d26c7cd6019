"""`hirsel qa`: replays captured pages in a browser against a private pywb, and can fetch what they lack."""
