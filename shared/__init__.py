"""What the agents share. Nothing here is public."""
