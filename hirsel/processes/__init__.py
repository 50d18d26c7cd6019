"""Running the agents: as one command's children, or under supervisord."""
