"""The browser: choosing pages for it, driving it, and recording what it loads."""
