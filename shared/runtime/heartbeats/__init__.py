"""What is running, and how it fares: the registry of agents, nodes' resources, fetch rates and logs."""
