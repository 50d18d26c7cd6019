"""Takedowns: finding the other captures that hold a page's text or pictures, and withholding them as one."""
