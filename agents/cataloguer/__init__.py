"""The cataloguer: extracts metadata from documents under watched seeds, and matches them to W3ACT targets."""
