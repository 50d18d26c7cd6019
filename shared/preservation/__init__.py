"""The chain from a checkpoint to a verified, replayable deposit."""
