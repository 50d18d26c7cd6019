"""Takes checkpoints, stores their files, and deletes local WARCs. Shepherd calls it package-checkpoints."""
