"""A crawl and its preservation on two nodes, under seeded faults. See doc/chaos.md."""
