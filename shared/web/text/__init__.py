"""The text of pages and PDFs, and the form in which search compares words."""
