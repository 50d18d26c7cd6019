"""What a launch came to, worked out from the database."""
