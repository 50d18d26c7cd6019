"""Jobs: what a user asks for, read from files and checked."""
