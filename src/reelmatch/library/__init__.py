"""The catalogue, the indexes on disk and the worker processes."""
