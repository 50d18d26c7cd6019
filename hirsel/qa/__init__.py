"""Running a check of replay: a private pywb, the browser, and for patching the agents."""
