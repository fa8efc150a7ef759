"""The only place that reads and writes media."""
