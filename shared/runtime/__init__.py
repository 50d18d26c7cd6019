"""What agents run on: the database, queues, stores, settings and the worker loop."""
