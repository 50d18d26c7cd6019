"""One module for each agent, and the scripts that operators run."""
