"""Collections: which jobs and seeds belong to each, how they are described, and what is published."""
