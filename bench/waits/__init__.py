"""What users wait for without a browser, at two sizes."""
