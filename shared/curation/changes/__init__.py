"""The pages that are new, gone or changed between two launches of a job."""
