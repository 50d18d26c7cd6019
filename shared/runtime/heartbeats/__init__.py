"""Monitoring: the registry of running agents, each node's resources, CPU profiles and logs."""
